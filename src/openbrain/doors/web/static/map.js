// The map: topics with their names, titles once there is room, and a search that goes to a memory.

import { attempt, run } from "./actions.js";
import { html } from "./drawing/elements.js";
import { Stage } from "./drawing/stage.js";
import { distance, middleOf } from "./drawing/view.js";

const TITLES_UP_TO = 150; // Dots in view.
const OPEN_UP_TO = 60; // With more in view, the list starts as closed topics.
const AROUND_A_HIT = 15;
const GOLDEN_ANGLE = 137.5; // Hues this far apart stay distinct the longest.

class MemoryMap extends Stage {
  topics = [...this.canvas.querySelectorAll(".topic")].map((group, position) => this.#topicOf(group, position));

  #topicOf(group, position) {
    const topic = { name: group.dataset.name, hue: (270 + position * GOLDEN_ANGLE) % 360 };
    topic.dots = this.dots.filter((dot) => dot.element.parentNode === group);
    for (const dot of topic.dots) dot.about += ` · ${topic.name}`;
    group.style.setProperty("--hue", topic.hue);
    return topic;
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

  drawLabels() {
    const hasTitles = this.inView.length <= TITLES_UP_TO;
    for (const [topic, dots] of this.topicsInView) {
      const isMostlyOutside = dots.length < topic.dots.length / 2;
      if (hasTitles && isMostlyOutside) continue;
      const name = this.labels.over(middleOf(dots.map((dot) => dot.spot)), topic.name, topic, hasTitles ? this.inView : []);
      name?.style.setProperty("--hue", topic.hue);
    }
    if (!hasTitles) return;
    for (const dot of this.inView) if (dot !== this.chosen) this.labels.beside(dot, this.inView);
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
    return `Best match: ${dot.title}`;
  }
}

const map = new MemoryMap();
map.start();

document.querySelector(".heading form").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  attempt(async () => (document.querySelector(".found").textContent = await map.find(form.elements.query.value)), form);
});
