// Which part of a drawing is in the frame. A place is from 0 to 1; a spot is in the frame's pixels.

const MARGIN = 22;
const MOST_ZOOM = 400;
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export class View {
  constructor(canvas, onChange) {
    // Kept with the page's entry in the history, so that Back returns to the same part.
    Object.assign(this, { x: 0.5, y: 0.5, zoom: 1 }, history.state?.view, { canvas, onChange });
    this.measure();
  }

  measure() {
    const { width, height } = this.canvas.getBoundingClientRect();
    Object.assign(this, { width, height });
  }

  remember() {
    history.replaceState({ view: { x: this.x, y: this.y, zoom: this.zoom } }, "");
  }

  get scale() {
    return { x: (this.width - 2 * MARGIN) * this.zoom, y: (this.height - 2 * MARGIN) * this.zoom };
  }

  spotOf({ x, y }) {
    const { scale } = this;
    return { x: this.width / 2 + (x - this.x) * scale.x, y: this.height / 2 + (y - this.y) * scale.y };
  }

  placeOf({ x, y }) {
    const { scale } = this;
    return { x: this.x + (x - this.width / 2) / scale.x, y: this.y + (y - this.height / 2) / scale.y };
  }

  holds({ x, y }) {
    return x >= 0 && y >= 0 && x <= this.width && y <= this.height;
  }

  // The middle stays on the drawing, so that it cannot be lost.
  moveTo({ x, y }, zoom = this.zoom) {
    Object.assign(this, { x: clamp(x, 0, 1), y: clamp(y, 0, 1), zoom: clamp(zoom, 1, MOST_ZOOM) });
    this.onChange();
  }

  pan(right, down) {
    this.moveTo(this.placeOf({ x: this.width / 2 - right, y: this.height / 2 - down }));
  }

  zoomBy(factor, spot = { x: this.width / 2, y: this.height / 2 }) {
    const fixed = this.placeOf(spot);
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const share = this.zoom / zoom;
    this.moveTo({ x: fixed.x + (this.x - fixed.x) * share, y: fixed.y + (this.y - fixed.y) * share }, zoom);
  }

  fit() {
    this.moveTo({ x: 0.5, y: 0.5 }, 1);
  }

  frame(places, middle = middleOf(places)) {
    const reach = Math.max(...places.flatMap(({ x, y }) => [Math.abs(x - middle.x), Math.abs(y - middle.y)]));
    this.moveTo(middle, 0.45 / reach);
  }
}

export function middleOf(places) {
  const mean = (axis) => places.reduce((sum, each) => sum + each[axis], 0) / places.length;
  return { x: mean("x"), y: mean("y") };
}

export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
