// The subset of CanvasRenderingContext2D that the paint functions use, with SVG as its output.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const roundValue = (value) => Math.round(value * 100) / 100;

class SvgContext {
  /** `measureContext` is a canvas context, used only to measure text. */
  constructor(width, height, measureContext) {
    Object.assign(this, { measureContext, globalAlpha: 1, lineWidth: 1, lineDash: [], path: "" });
    this.root = document.createElementNS(SVG_NAMESPACE, "svg");
    const attributes = { width, height, viewBox: `0 0 ${width} ${height}` };
    for (const [name, value] of Object.entries(attributes)) this.root.setAttribute(name, value);
  }

  beginPath() { this.path = ""; }
  moveTo(x, y) { this.path += `M${roundValue(x)} ${roundValue(y)}`; }
  lineTo(x, y) { this.path += `L${roundValue(x)} ${roundValue(y)}`; }
  setLineDash(segments) { this.lineDash = segments; }
  fill() { this.#appendElement("path", { d: this.path, fill: this.fillStyle }); }
  stroke() { this.#appendElement("path", { d: this.path, ...this.#getStrokeAttributes() }); }
  fillRect(x, y, width, height) { this.#appendElement("rect", { x, y, width, height, fill: this.fillStyle }); }
  fillText(text, x, y) { this.#appendText(text, x, y, { fill: this.fillStyle }); }
  strokeText(text, x, y) { this.#appendText(text, x, y, { ...this.#getStrokeAttributes(), "stroke-linejoin": "round" }); }

  /** Emit two arc commands, because a single SVG arc cannot describe a full circle. */
  arc(x, y, radius, startAngle, endAngle) {
    const formatPoint = (angle) =>
      `${roundValue(x + radius * Math.cos(angle))} ${roundValue(y + radius * Math.sin(angle))}`;
    const arcCommand = `A${roundValue(radius)} ${roundValue(radius)} 0 0 1 `;
    const points = [startAngle, (startAngle + endAngle) / 2, endAngle].map(formatPoint);
    this.path += (this.path ? "L" : "M") + points.join(arcCommand);
  }

  measureText(text) {
    this.measureContext.font = this.font;
    return this.measureContext.measureText(text);
  }

  toBlob() {
    return new Blob([new XMLSerializer().serializeToString(this.root)], { type: "image/svg+xml" });
  }

  #appendElement(tag, attributes) {
    const element = this.root.appendChild(document.createElementNS(SVG_NAMESPACE, tag));
    if (this.globalAlpha < 1) attributes.opacity = roundValue(this.globalAlpha);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  #appendText(text, x, y, paintAttributes) {
    const [, weight, size, family] = this.font.match(/^(\d+) ([\d.]+)px (.*)$/);
    const font = { "font-weight": weight, "font-size": size, "font-family": family };
    const anchor = this.textAlign === "center" ? "middle" : "start";
    const position = { x: roundValue(x), y: roundValue(y + size * 0.33), "text-anchor": anchor };
    const element = this.#appendElement("text", { ...position, ...font, ...paintAttributes });
    element.textContent = text.replace(/\p{Cc}/gu, " "); // control characters are invalid in XML
  }

  #getStrokeAttributes() {
    const attributes = { fill: "none", stroke: this.strokeStyle, "stroke-width": roundValue(this.lineWidth) };
    return this.lineDash.length ? { ...attributes, "stroke-dasharray": this.lineDash.join(" ") } : attributes;
  }
}
