// Box selection: a drag with Shift held reports the visible nodes inside it to `view.onBoxSelect`.

function addBoxSelection(view) {
  const { canvas } = view.controls;
  const box = createElement("div", { className: "selection-box", hidden: true });
  canvas.after(box);
  const getPoint = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const startBox = (startEvent) => {
    if (!startEvent.shiftKey || !view.onBoxSelect || !view.camera) return;
    startEvent.stopPropagation(); // or vis-network would pan
    startEvent.preventDefault();
    const start = getPoint(startEvent);
    const getRanges = (event) => getPoint(event).map((end, axis) => [start[axis], end].sort((a, b) => a - b));
    const listeners = new AbortController();
    const addListener = (type, listener) => window.addEventListener(type, listener, { signal: listeners.signal });
    const endBox = () => {
      listeners.abort();
      box.hidden = true;
    };
    addListener("pointermove", (event) => {
      const [[left, right], [top, bottom]] = getRanges(event);
      box.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
      box.hidden = false;
    });
    addListener("pointercancel", endBox);
    addListener("pointerup", (event) => {
      endBox();
      const [[left, right], [top, bottom]] = getRanges(event);
      const { scene, camera } = view;
      const nodes = [...scene.geometry.x.keys()].filter((node) => {
        const x = scene.geometry.x[node] * camera.scale + camera.x;
        const y = scene.geometry.y[node] * camera.scale + camera.y;
        return left <= x && x <= right && top <= y && y <= bottom && scene.getOpacity(node) > 0;
      });
      view.onBoxSelect(nodes);
    });
  };
  canvas.addEventListener("pointerdown", startBox, { capture: true });
}
