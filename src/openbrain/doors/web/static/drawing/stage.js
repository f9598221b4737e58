// What the graph and the map share: dots in a frame, the one that is marked, and a list of those in view.

import { showDetails } from "./details.js";
import { html, set } from "./elements.js";
import { followGestures } from "./gestures.js";
import { Labels } from "./labels.js";
import { distance, View } from "./view.js";

const REACH = matchMedia("(pointer: coarse)").matches ? 20 : 8;
const SETTLES_AFTER = 120; // Milliseconds without a move, after which the list follows.

const find = (selector) => document.querySelector(`.stage ${selector}`);
const boxOf = (each) => ({ x: each.offsetLeft, y: each.offsetTop, width: each.offsetWidth, height: each.offsetHeight });

function dotOf(element) {
  const { id, x, y, title, about, url, around, weight } = element.dataset;
  return { id, title, about, url, around, weight, element, place: { x: Number(x), y: Number(y) } };
}

// A subclass gives radiusOf(dot), drawLabels(), linksOf(dot) and listed().
export class Stage {
  canvas = find(".canvas");
  dots = [...this.canvas.querySelectorAll(".dot")].map(dotOf);
  view = new View(this.canvas, () => this.redraw());
  labels = new Labels(find(".labels"), this.view);
  inView = [];
  chosen = null;
  pointed = null;
  #frame;
  #settling;

  start() {
    followGestures(this.canvas, this.view, {
      onHover: (spot) => this.hover(spot),
      onTap: (spot) => this.tap(this.subjectAt(spot)),
      onGrab: (spot) => this.grab(spot),
    });
    for (const button of document.querySelectorAll("[data-zoom]")) button.onclick = () => this.view.zoomBy(Number(button.dataset.zoom));
    document.querySelector("[data-fit]").onclick = () => this.view.fit();
    addEventListener("keydown", ({ key }) => key === "Escape" && this.choose(null));
    new ResizeObserver(() => {
      this.view.measure();
      this.draw();
      this.settle();
    }).observe(find(".frame"));
  }

  redraw() {
    cancelAnimationFrame(this.#frame);
    clearTimeout(this.#settling);
    find(".in-view").ariaBusy = "true";
    this.#frame = requestAnimationFrame(() => {
      this.draw();
      this.#settling = setTimeout(() => this.settle(), SETTLES_AFTER);
    });
  }

  draw() {
    for (const dot of this.dots) Object.assign(dot, { spot: this.view.spotOf(dot.place), radius: this.radiusOf(dot) });
    this.inView = this.dots.filter((dot) => this.view.holds(dot.spot));
    this.drawShapes();
    this.mark();
  }

  drawShapes() {
    for (const { element, spot, radius } of this.dots) set(element, { cx: spot.x, cy: spot.y, r: radius });
  }

  get marked() {
    return [this.pointed, this.chosen].find((dot) => dot && this.view.holds(dot.spot)) ?? null;
  }

  mark() {
    const dot = this.marked;
    set(find(".ring"), dot ? { cx: dot.spot.x, cy: dot.spot.y, r: dot.radius + 3, visibility: "visible" } : { visibility: "hidden" });
    showDetails(find(".details"), this.view, dot, dot && dot === this.chosen ? this.linksOf(dot) : []);
    this.labels.clear(dot && dot === this.chosen ? [boxOf(find(".details"))] : []);
    this.drawLabels();
  }

  settle() {
    const total = this.dots.length.toLocaleString("en");
    const shown = this.inView.length.toLocaleString("en");
    find("#in-view").textContent = `In view: ${shown === total ? `all ${total}` : `${shown} of ${total}`}`;
    find(".in-view > ul").replaceChildren(...this.listed());
    find(".in-view").ariaBusy = "false";
    this.view.remember();
  }

  // Pointing at a row, or tabbing to it, marks its dot.
  rowOf(dot, href, ...more) {
    const row = html("li", {}, html("a", { href }, dot.title), ...more);
    for (const name of ["mouseenter", "focusin"]) row.addEventListener(name, () => this.point(dot));
    for (const name of ["mouseleave", "focusout"]) row.addEventListener(name, () => this.point(null));
    return row;
  }

  dotAt(spot, reach) {
    const gap = (dot) => distance(dot.spot, spot) - dot.radius;
    return this.inView.filter((dot) => gap(dot) <= reach).sort((a, b) => gap(a) - gap(b))[0];
  }

  subjectAt(spot) {
    return this.labels.subjectAt(spot) ?? this.dotAt(spot, REACH) ?? null;
  }

  // While a dot is chosen its card stays, so that the pointer can reach the links across other dots.
  hover(spot) {
    const labelled = spot && this.labels.subjectAt(spot);
    const dot = spot && !labelled && this.dotAt(spot, REACH);
    const isCardInUse = this.chosen && this.marked === this.chosen;
    this.canvas.classList.toggle("pointing", Boolean(labelled || dot));
    this.point(dot && !isCardInUse ? dot : null);
  }

  point(dot) {
    if (dot === this.pointed) return;
    this.pointed = dot;
    this.mark();
  }

  choose(dot) {
    Object.assign(this, { chosen: dot, pointed: null });
    this.mark();
  }

  tap(subject) {
    this.choose(subject);
  }

  grab() {}
}
