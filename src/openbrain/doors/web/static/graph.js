// The graph: edges, nodes that a mouse can move, and a marked node's neighbours brought forward.

import { html, set } from "./drawing/elements.js";
import { Stage } from "./drawing/stage.js";
import { middleOf } from "./drawing/view.js";

const ROOM_FOR_A_NODE = 2500; // Square pixels; with less, the dots shrink.
const ROOM_FOR_A_LEADER = 18000;

class Graph extends Stage {
  edges = this.#edges();

  #edges() {
    const byId = new Map(this.dots.map((dot) => [dot.id, dot]));
    return [...this.canvas.querySelectorAll("line")].map((line) => ({ line, ends: [byId.get(line.dataset.from), byId.get(line.dataset.to)] }));
  }

  // A label goes on the side that fewer edges leave from.
  start() {
    for (const dot of this.dots) {
      const others = this.edges.filter(({ ends }) => ends.includes(dot)).flatMap(({ ends }) => ends);
      dot.prefersAbove = middleOf(others.map(({ place }) => place)).y > dot.place.y;
    }
    super.start();
  }

  radiusOf(dot) {
    const { x, y } = this.view.scale;
    const roominess = Math.min(1, Math.sqrt((x * y) / this.dots.length / ROOM_FOR_A_NODE));
    return Math.min(14, 4 + Math.sqrt(dot.weight)) * roominess;
  }

  drawShapes() {
    super.drawShapes();
    for (const { line, ends: [from, to] } of this.edges) set(line, { x1: from.spot.x, y1: from.spot.y, x2: to.spot.x, y2: to.spot.y });
  }

  mark() {
    const own = new Set(this.edges.filter(({ ends }) => ends.includes(this.marked)));
    this.near = new Set([this.marked, ...[...own].flatMap(({ ends }) => ends)]);
    this.canvas.classList.toggle("marking", Boolean(this.marked));
    for (const edge of this.edges) edge.line.classList.toggle("near", own.has(edge));
    for (const dot of this.dots) dot.element.classList.toggle("near", this.near.has(dot));
    super.mark();
  }

  // The server sends the focus first, and then the best connected. The first few may cover other dots.
  drawLabels() {
    const wanted = this.inView.filter((dot) => !this.marked || this.near.has(dot));
    const leading = (this.view.width * this.view.height) / ROOM_FOR_A_LEADER;
    wanted.forEach((dot, rank) => {
      if (dot === this.marked) return; // Its card names it.
      const className = dot.element.matches(".focus") ? "name" : "";
      if (!this.labels.beside(dot, wanted, className) && rank < leading) this.labels.beside(dot, wanted.slice(0, rank), className);
    });
  }

  linksOf(dot) {
    return dot.element.matches(".focus") ? [["Open", dot.url]] : [["Open", dot.url], ["Neighbours", dot.around]];
  }

  listed() {
    return this.inView.map((dot) => {
      const around = html("a", { href: dot.around, "aria-label": `Neighbours of ${dot.title}` }, "Neighbours");
      return this.rowOf(dot, dot.url, html("p", { class: "meta" }, html("span", {}, dot.about), dot.element.matches(".focus") ? "" : around));
    });
  }

  grab(spot) {
    const dot = this.dotAt(spot, 0);
    return dot && ((to) => {
      dot.place = this.view.placeOf(to);
      this.redraw();
    });
  }
}

if (document.querySelector(".stage")) new Graph().start();
