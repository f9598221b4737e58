// The card beside a dot. It shows while the dot is pointed at, and has links once the dot is chosen.

import { html } from "./elements.js";

const GAP = 10;

export function showDetails(card, view, dot, links) {
  card.hidden = !dot;
  if (card.hidden) return;
  const [title, about, row] = card.children;
  title.textContent = dot.title;
  about.textContent = dot.about;
  row.replaceChildren(...links.map(([label, href]) => html("a", { class: "button quiet", href }, label)));
  card.classList.toggle("chosen", links.length > 0);
  moveBeside(card, view, dot);
}

// To one side if there is room, else above or below, so that the dot stays in sight.
function moveBeside(card, view, { spot, radius }) {
  const [width, height, gap] = [card.offsetWidth, card.offsetHeight, radius + GAP];
  const inside = (start, size, room) => Math.max(4, Math.min(start, room - size - 4));
  const side = [spot.x + gap, spot.x - gap - width].find((left) => left >= 0 && left + width <= view.width);
  const stacked = spot.y > view.height / 2 ? spot.y - gap - height : spot.y + gap;
  card.style.left = `${inside(side ?? spot.x - width / 2, width, view.width)}px`;
  card.style.top = `${inside(side === undefined ? stacked : spot.y - height / 2, height, view.height)}px`;
}
