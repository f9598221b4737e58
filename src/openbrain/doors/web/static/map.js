// The map: topics with their names, titles once there is room, and a search that goes to a memory.

import { attempt, run } from "./actions.js";
import { html, set } from "./drawing/elements.js";
import { Stage } from "./drawing/stage.js";
import { distance, middleOf } from "./drawing/view.js";

const TITLES_UP_TO = 150; // Dots in view.
const OPEN_UP_TO = 60; // With more in view, the list starts as closed topics.
const LEEWAY = 1.5; // In doublings of the zoom.
const AROUND_A_HIT = 15;
const HUES = [270, 45, 175, 340, 110, 225, 10, 145, 305, 75];
const THREE_WORDS_FROM = 600; // The map's width in pixels at its present zoom.

// Each topic takes the hue that differs most from those of the topics near it.
function giveHues(topics) {
  topics.forEach((topic, position) => {
    const likeness = (hue, other) => Math.max(0, Math.cos(((hue - other.hue) * Math.PI) / 180)) ** 4;
    const clash = (hue) => topics.slice(0, position).reduce((sum, other) => sum + likeness(hue, other) / distance(topic.middle, other.middle) ** 3, 0);
    topic.hue = HUES.reduce((best, hue) => (clash(hue) < clash(best) ? hue : best));
    topic.group.style.setProperty("--hue", topic.hue);
  });
}

class MemoryMap extends Stage {
  #set = null; // The view at which the dots were last set one by one.
  topics = [...Map.groupBy(this.dots, (dot) => dot.element.parentNode)].map(([group, dots]) => {
    return { group, dots, name: group.dataset.name, middle: middleOf(dots.map(({ place }) => place)) };
  });

  start() {
    giveHues(this.topics);
    for (const { name, dots } of this.topics) for (const dot of dots) dot.about += ` · ${name}`;
    super.start();
  }

  // Each topic that has dots in view, with those dots; the fullest first.
  get topicsInView() {
    const all = this.topics.map((topic) => [topic, topic.dots.filter((dot) => this.view.holds(dot.spot))]);
    return all.filter(([, dots]) => dots.length).sort((a, b) => b[1].length - a[1].length);
  }

  radiusOf() {
    const { x, y } = this.view.scale;
    return Math.max(1.6, Math.min(6, Math.sqrt((x * y) / this.dots.length) / 5));
  }

  // Setting thousands of dots is too slow for each frame, so they move as one until the zoom is far off.
  drawShapes(leeway = LEEWAY) {
    const [origin, { scale }] = [this.view.spotOf({ x: 0, y: 0 }), this.view];
    const isOff = (axis) => Math.abs(Math.log2(scale[axis] / this.#set.scale[axis])) > leeway;
    if (!this.#set || isOff("x") || isOff("y")) {
      super.drawShapes();
      this.#set = { origin, scale };
    }
    const was = this.#set;
    const stretch = `scale(${scale.x / was.scale.x} ${scale.y / was.scale.y})`;
    set(this.canvas.querySelector(".drawn"), { transform: `translate(${origin.x} ${origin.y}) ${stretch} translate(${-was.origin.x} ${-was.origin.y})` });
  }

  settle() {
    this.drawShapes(0);
    super.settle();
  }

  drawLabels() {
    const hasTitles = this.inView.length <= TITLES_UP_TO;
    for (const [topic, dots] of this.topicsInView) {
      const isMostlyOutside = dots.length < topic.dots.length / 2;
      if (hasTitles && isMostlyOutside) continue;
      // A name keeps off the dots if it can, and matters more than they do if it cannot.
      if (!(hasTitles && this.#name(topic, dots, this.inView))) this.#name(topic, dots, []);
    }
    if (!hasTitles) return;
    for (const dot of this.inView) if (dot !== this.marked) this.labels.beside(dot, this.inView);
  }

  // With fewer of its words where the whole name has no room.
  #name(topic, dots, avoided) {
    const [words, middle] = [topic.name.split(", "), middleOf(dots.map((dot) => dot.spot))];
    for (let most = this.view.scale.x < THREE_WORDS_FROM ? 2 : 3; most > 0; most--) {
      const label = this.labels.over(middle, words.slice(0, most).join(", "), topic, avoided);
      if (!label) continue;
      label.classList.add("tinted");
      label.style.setProperty("--hue", topic.hue);
      return true;
    }
    return false;
  }

  linksOf(dot) {
    return [["Open", dot.url]];
  }

  tap(subject) {
    this.choose(subject?.dots ? null : subject);
    if (subject?.dots) this.view.frame(subject.dots.map((dot) => dot.place));
  }

  listed() {
    const topics = this.topicsInView;
    const isOpen = this.inView.length <= OPEN_UP_TO || topics.length === 1;
    return topics.map(([topic, dots]) => html("li", {}, this.#sectionOf(topic, dots, isOpen)));
  }

  // Its rows are made when it opens, as there may be thousands in all.
  #sectionOf(topic, dots, isOpen) {
    const rows = html("ul", {});
    const summary = html("summary", {}, html("span", {}, topic.name), html("span", { class: "total" }, dots.length.toLocaleString("en")));
    const section = html("details", isOpen ? { open: "" } : {}, summary, rows);
    const fill = () => rows.firstChild || rows.append(...dots.map((dot) => this.rowOf(dot, dot.url)));
    section.style.setProperty("--hue", topic.hue);
    section.addEventListener("toggle", fill);
    if (isOpen) fill();
    return section;
  }

  // Returns what to say of it.
  async find(query) {
    const { results } = await run("search", { query, limit: 10 });
    const likely = results.filter((hit) => !hit.weak);
    const dot = likely.map((hit) => this.dots.find(({ id }) => id === hit.id)).find(Boolean);
    this.choose(dot ?? null);
    if (!dot) return `Nothing on the map matches “${query}”.`;
    const places = this.dots.map(({ place }) => place).sort((a, b) => distance(a, dot.place) - distance(b, dot.place));
    this.view.frame(places.slice(0, AROUND_A_HIT), dot.place);
    return `Best match on the map: ${dot.title}`;
  }
}

const map = new MemoryMap();
map.start();

document.getElementById("by-kind").addEventListener("change", ({ target }) => {
  document.querySelector("main").classList.toggle("by-kind", target.checked);
});

document.querySelector(".heading form").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  attempt(async () => (document.querySelector(".found").textContent = await map.find(form.elements.query.value)), form);
});
