// Labels keep one size at every zoom. Each takes a free place, or is left out.

import { svg } from "./elements.js";

const HEIGHT = 19;
const BASELINE = 14;
const PADDING = 3;
const NARROW = 500;
const pen = document.createElement("canvas").getContext("2d");

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const boxOf = ({ spot, radius }) => ({ x: spot.x - radius, y: spot.y - radius, width: 2 * radius, height: 2 * radius });

function shortened(text, longest) {
  const letters = [...text];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("").trimEnd()}…` : text;
}

export class Labels {
  #widths = new Map();
  #placed = [];

  constructor(layer, view) {
    Object.assign(this, { layer, view });
  }

  // `reserved` are boxes that no label may touch.
  clear(reserved) {
    this.#placed = [...reserved];
    this.layer.replaceChildren();
  }

  // Beside a dot, and off the dots in `avoided`. It tries below first, unless the dot prefers above.
  beside(dot, avoided, className = "") {
    const text = shortened(dot.title, this.view.width < NARROW ? 20 : 30);
    const width = this.#widthOf(text, className);
    const [{ x, y }, gap] = [dot.spot, dot.radius + 1];
    const stacked = [y + gap, y - gap - HEIGHT].map((top) => [this.#centred(x, width), top]);
    if (dot.prefersAbove) stacked.reverse();
    const corners = [...stacked, [x + gap, y - HEIGHT / 2], [x - gap - width, y - HEIGHT / 2]];
    return this.#place({ text, width, className, subject: dot }, corners, avoided);
  }

  // Over an area, as near to its middle as there is room.
  over({ x, y }, text, subject, avoided) {
    const width = this.#widthOf(text, "name");
    const corners = [-0.5, -1, 0, -1.5, 0.5, -2, 1].map((lines) => [this.#centred(x, width), y + lines * HEIGHT]);
    return this.#place({ text, width, className: "name", subject }, corners, avoided);
  }

  subjectAt(spot) {
    return this.#placed.find((box) => overlap(box, { ...spot, width: 0, height: 0 }))?.subject;
  }

  #centred(x, width) {
    return Math.max(0, Math.min(x - width / 2, this.view.width - width));
  }

  #place({ text, width, className, subject }, corners, avoided) {
    const box = corners.map(([x, y]) => ({ x, y, width, height: HEIGHT, subject })).find((each) => this.#isFree(each, avoided));
    if (!box) return null;
    this.#placed.push(box);
    return this.layer.appendChild(svg("text", { class: className, x: box.x + width / 2, y: box.y + BASELINE }, text));
  }

  #isFree(box, avoided) {
    const isInside = this.view.holds(box) && this.view.holds({ x: box.x + box.width, y: box.y + box.height });
    return isInside && !this.#placed.some((other) => overlap(box, other)) && !avoided.some((dot) => overlap(box, boxOf(dot)));
  }

  // The fonts are those of `.labels` in drawings.css.
  #widthOf(text, className) {
    const key = `${className} ${text}`;
    if (!this.#widths.has(key)) {
      pen.font = `${className === "name" ? 650 : 400} 13px ${getComputedStyle(this.layer).fontFamily}`;
      this.#widths.set(key, pen.measureText(text).width + 2 * PADDING);
    }
    return this.#widths.get(key);
  }
}
