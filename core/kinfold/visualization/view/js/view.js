// One network view. vis-network owns the camera, the gestures and the highest-priority nodes. Edges
// and the remaining nodes are painted before its draw pass, and labels after it.

const MAX_VIS_NODES = 250;
const MIN_DRAGGABLE_RADIUS = 4; // CSS pixels; a drag that starts on a smaller node pans the camera
const FIT_MARGIN = 22;
const PAN_STEP = 40; // CSS pixels per key press
const PAN_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function createVisNode(geometry, node) {
  return { id: node, x: geometry.x[node], y: geometry.y[node] };
}

class View {
  /** `registry` is shared by all views of the page: {views: Set, cameras: Map by camera id}. */
  constructor(parent, registry) {
    Object.assign(this, { registry, hoveredNode: null, selection: {}, temporaryVisNode: null, labels: [] });
    this.controls = new Controls(parent, this);
    this.visNodes = new vis.DataSet();
    this.visNetwork = new vis.Network(this.controls.canvas, { nodes: this.visNodes }, {
      physics: false,
      autoResize: false,
      layout: { improvedLayout: false },
      interaction: { selectable: false },
      nodes: { shape: "custom", ctxRenderer: ({ ctx, id }) => this.#createNodeRenderer(ctx, id) },
    });
    const requestRedraw = () => this.requestRedraw();
    this.edgeLayer = new Layer((ctx, camera) => paintEdges(ctx, this.scene, camera), requestRedraw);
    this.nodeLayer = new Layer((ctx, camera) => paintNodes(ctx, this.scene, camera, this.priorityNodes), requestRedraw);
    this.#overrideHitTest();
    this.#addListeners();
    addBoxSelection(this);
    registry.views.add(this);
  }

  /**
   * vis-network hit-tests a drag against a bounding box that ignores the on-screen radius, and has
   * no option to change that. `selectionHandler.getNodeAt` and `body.nodes` are private API of
   * vis-network 9.1.2; tests/browser/test_explore.py checks both.
   */
  #overrideHitTest() {
    this.visNetwork.selectionHandler.getNodeAt = ({ x, y }, returnNodeObject = true) => {
      const node = this.camera ? this.scene.findNodeAt(x, y, this.camera) : null;
      if (node === null || this.scene.getRadius(node, this.camera) < MIN_DRAGGABLE_RADIUS) return;
      return returnNodeObject ? this.visNetwork.body.nodes[node] : node;
    };
  }

  #addListeners() {
    const { visNetwork, controls: { canvas } } = this;
    visNetwork.on("beforeDrawing", (ctx) => this.scene && this.#paintBackground(ctx));
    visNetwork.on("afterDrawing", (ctx) => this.scene && this.#paintForeground(ctx));
    visNetwork.on("zoom", () => this.#syncCamera());
    visNetwork.on("dragging", ({ nodes }) => (nodes.length ? this.#syncNodePosition(nodes[0]) : this.#syncCamera()));
    visNetwork.on("dragEnd", ({ nodes }) => {
      for (const node of nodes) {
        this.#syncNodePosition(node);
        this.#syncCamera(); // or the next update would fit the camera to the new bounds
        this.onDrag?.({ node, ...visNetwork.getPosition(node) });
      }
      visNetwork.unselectAll();
    });
    visNetwork.on("click", ({ pointer: { DOM } }) => {
      this.handleSelection({ node: this.scene.findNodeAt(DOM.x, DOM.y, this.camera) });
    });
    canvas.onmousemove = ({ offsetX, offsetY, buttons }) => {
      if (this.camera && !buttons) this.#setHoveredNode(this.scene.findNodeAt(offsetX, offsetY, this.camera));
    };
    canvas.onkeydown = (event) => {
      const direction = PAN_DIRECTIONS[event.key];
      if (event.key === "Escape") this.handleSelection({});
      if (!direction) return;
      event.preventDefault();
      const [{ x, y }, scale] = [visNetwork.getViewPosition(), visNetwork.getScale()];
      const [dx, dy] = direction.map((sign) => (sign * PAN_STEP) / scale);
      this.#syncCamera({ position: { x: x + dx, y: y + dy }, scale });
    };
    canvas.onmouseleave = () => this.camera && this.#setHoveredNode(null);
    this.resizeObserver = new ResizeObserver(() => {
      visNetwork.setSize("100%", "100%");
      if (!this.scene) return;
      this.#setSelection(this.selection); // reflows the legend
      this.#restoreCamera();
    });
    this.resizeObserver.observe(canvas);
  }

  destroy() {
    this.registry.views.delete(this);
    clearTimeout(this.controls.searchTimer);
    this.resizeObserver.disconnect();
    this.#invalidateLayers();
    cancelAnimationFrame(this.animationFrameId);
    this.visNetwork.destroy();
    this.controls.root.remove();
  }

  setData(geometry, data, theme) {
    const [previousData, previousScene] = [this.data, this.scene];
    this.data = data;
    const hasNewGeometry = previousScene?.geometry !== geometry;
    const hasNewDrag = JSON.stringify(previousData?.draggedNodes) !== JSON.stringify(data.draggedNodes);
    if (data.draggedNodes && (hasNewGeometry || hasNewDrag)) geometry.setDraggedNodes(data.draggedNodes);
    const hasNewStyle = hasNewGeometry || hasNewDrag || previousData.style.digest !== data.style.digest;
    const hasNewTheme = previousScene?.theme.text !== theme.text;
    if (hasNewStyle || hasNewTheme) {
      this.scene = this.camera = null; // disables painting: vis-network redraws on each DataSet change
      const scene = new Scene(geometry, data.style, theme);
      this.priorityNodes = new Set(scene.nodesByPriority.subarray(0, MAX_VIS_NODES));
      this.hoveredNode = this.temporaryVisNode = null;
      this.controls.renderTooltip(scene, null);
      this.visNodes.clear();
      this.visNodes.add([...this.priorityNodes].reverse().map((node) => createVisNode(geometry, node)));
      this.scene = scene;
      // A change of text alone, such as a rename, leaves the layers valid.
      const hasNewLayers = hasNewGeometry || hasNewDrag || hasNewTheme || previousScene.selectedCategory !== null
        || previousData.style.layerDigest !== data.style.layerDigest;
      if (hasNewLayers) this.#invalidateLayers(!hasNewGeometry);
      else scene.selectedCommunity = previousScene.selectedCommunity;
    }
    // Clicks update the selection optimistically. The server's value overrides it only on a change.
    const hasNewSelection = hasNewStyle || JSON.stringify(previousData.selection) !== JSON.stringify(data.selection);
    this.#setSelection(hasNewSelection ? data.selection : this.selection);
    this.#restoreCamera();
    if (previousData?.search?.query !== data.search?.query) this.controls.renderSearchResults();
  }

  requestRedraw() {
    cancelAnimationFrame(this.animationFrameId);
    this.animationFrameId = requestAnimationFrame(() => this.visNetwork.redraw());
  }

  /** Return the views with this view's camera id, including this one. */
  #getLinkedViews() {
    return [...this.registry.views].filter((view) => view.scene && view.data.cameraId === this.data.cameraId);
  }

  #invalidateLayers(keepStale = true) {
    for (const layer of [this.edgeLayer, this.nodeLayer]) layer.invalidateCache(keepStale);
  }

  // Painting

  #paintInScreenSpace(ctx, paint) {
    ctx.save();
    ctx.setTransform(this.camera.pixelRatio, 0, 0, this.camera.pixelRatio, 0, 0);
    paint();
    ctx.restore();
  }

  #paintBackground(ctx) {
    const { clientWidth: width, clientHeight: height } = ctx.canvas;
    const scale = this.visNetwork.getScale();
    const { x, y } = this.visNetwork.canvasToDOM({ x: 0, y: 0 });
    const pixelRatio = ctx.getTransform().a / scale;
    this.camera = { scale, x, y, width, height, pixelRatio, zoom: scale / this.fitCamera.scale };
    const { nodeCount, edgeCount } = this.scene.geometry;
    this.#paintInScreenSpace(ctx, () => {
      this.edgeLayer.drawBitmap(ctx, this.camera, edgeCount);
      this.nodeLayer.drawBitmap(ctx, this.camera, nodeCount);
    });
  }

  #createNodeRenderer(ctx, node) {
    const paint = () => paintNode(ctx, this.scene, node, this.camera);
    return { drawNode: () => this.camera && this.#paintInScreenSpace(ctx, paint) };
  }

  #paintForeground(ctx) {
    const { scene, camera } = this;
    const focusedNode = this.hoveredNode ?? this.selection.node ?? null;
    const hasFocus = focusedNode !== null;
    this.#paintInScreenSpace(ctx, () => {
      const labelNodes = hasFocus ? paintNeighborhood(ctx, scene, focusedNode, camera) : scene.nodesByPriority;
      this.labels = paintLabels(ctx, scene, labelNodes, camera, hasFocus);
    });
    this.controls.root.ariaBusy = this.edgeLayer.isPainting || this.nodeLayer.isPainting;
  }

  exportImage(format) {
    downloadImage(format, this.scene, this.camera, this.selection.node ?? null, this.data.style.legend);
  }

  // Camera. It fits the bounds of the network until the user pans or zooms.

  #restoreCamera() {
    const { left, right, top, bottom } = this.scene.computeBounds();
    const { clientWidth, clientHeight } = this.controls.canvas;
    const [width, height] = [clientWidth, clientHeight].map((length) => Math.max(1, length - 2 * FIT_MARGIN));
    this.fitCamera = {
      position: { x: (left + right) / 2, y: (top + bottom) / 2 },
      scale: Math.min(width / (right - left), height / (bottom - top), 4),
    };
    this.#moveCamera(this.registry.cameras.get(this.data.cameraId) ?? this.fitCamera);
  }

  #moveCamera({ position, scale }) {
    this.visNetwork.moveTo({ position: { ...position }, scale });
  }

  #syncCamera(camera = { position: this.visNetwork.getViewPosition(), scale: this.visNetwork.getScale() }) {
    this.registry.cameras.set(this.data.cameraId, camera);
    for (const view of this.#getLinkedViews()) view.#moveCamera(camera);
  }

  zoomCamera(factor) {
    this.#syncCamera({ position: this.visNetwork.getViewPosition(), scale: this.visNetwork.getScale() * factor });
  }

  resetCamera() {
    this.registry.cameras.delete(this.data.cameraId);
    for (const view of this.#getLinkedViews()) view.#restoreCamera();
  }

  focusNode(node) {
    const { x, y } = createVisNode(this.scene.geometry, node);
    this.#syncCamera({ position: { x, y }, scale: Math.max(this.visNetwork.getScale(), 0.6) });
    this.handleSelection({ node });
  }

  // Hover, drag and selection

  #setHoveredNode(node) {
    if (node === this.hoveredNode) return;
    this.controls.canvas.style.cursor = node === null ? "" : "pointer";
    // vis-network drags only the nodes in its DataSet, so the hovered node is added temporarily.
    if (this.temporaryVisNode !== null) this.visNodes.remove(this.temporaryVisNode);
    this.temporaryVisNode = node === null || this.priorityNodes.has(node) ? null : node;
    if (this.temporaryVisNode !== null) this.visNodes.add(createVisNode(this.scene.geometry, node));
    for (const view of this.#getLinkedViews()) {
      if (view.scene.geometry !== this.scene.geometry) continue;
      view.hoveredNode = node;
      view.controls.renderTooltip(view.scene, node, this.camera);
      view.requestRedraw();
    }
  }

  #syncNodePosition(node) {
    const { geometry } = this.scene;
    ({ x: geometry.x[node], y: geometry.y[node] } = this.visNetwork.getPosition(node));
    for (const view of this.#getLinkedViews()) {
      if (view !== this && view.priorityNodes.has(node)) view.visNodes.update(createVisNode(geometry, node));
      view.#invalidateLayers();
      view.requestRedraw();
    }
  }

  /** Apply a selection made by the user, and report it through `onSelect`. */
  handleSelection({ node = null, community = null }) {
    if (node === this.selection.node && community === this.selection.community) return;
    this.#setSelection({ node, community });
    this.onSelect?.({ node, community });
  }

  /** Dim the nodes without the attribute value that has the legend index `category`. */
  selectCategory(category) {
    this.scene.selectedCategory = category;
    this.#invalidateLayers();
    this.#setSelection(this.selection);
  }

  #setSelection(selection) {
    this.selection = selection;
    if (this.scene.selectedCommunity !== selection.community) this.#invalidateLayers();
    this.scene.selectedCommunity = selection.community;
    this.controls.renderScene(this.scene, this.data.style.legend);
    this.requestRedraw();
  }
}
