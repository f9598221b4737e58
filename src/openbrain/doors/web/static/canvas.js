// Zooming, panning, dragging and selecting, on a drawing that the server has laid out.

const canvas = document.querySelector(".canvas");
const DRAG_FROM = 4;

if (canvas) {
  const view = canvas.viewBox.baseVal;
  const box = canvas.querySelector(".box");
  const placeOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM().inverse());
  const set = (element, values) => Object.entries(values).forEach(([name, value]) => element.setAttribute(name, value));
  let grip = null;
  let wasDragged = false;

  const zoom = (factor, at = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) => {
    if (view.width * factor < 60 || view.width * factor > 4000) return;
    const corner = [at.x - (at.x - view.x) * factor, at.y - (at.y - view.y) * factor];
    set(canvas, { viewBox: [...corner, view.width * factor, view.height * factor].join(" ") });
  };

  const moveNode = (node, { x, y }) => {
    set(node, { transform: `translate(${x} ${y})` });
    for (const line of canvas.querySelectorAll("line")) {
      if (line.dataset.from === node.dataset.id) set(line, { x1: x, y1: y });
      if (line.dataset.to === node.dataset.id) set(line, { x2: x, y2: y });
    }
  };

  const select = (from, to) => {
    const [x, y, width, height] = [Math.min(from.x, to.x), Math.min(from.y, to.y), Math.abs(from.x - to.x), Math.abs(from.y - to.y)];
    set(box, { x, y, width, height });
    const isInside = ({ cx, cy }) => cx.baseVal.value >= x && cx.baseVal.value <= x + width && cy.baseVal.value >= y && cy.baseVal.value <= y + height;
    const items = [...canvas.querySelectorAll(".point")].filter(isInside).slice(0, 100).map(({ dataset }) => {
      const item = document.createElement("li");
      item.append(Object.assign(document.createElement("a"), { className: "open", href: dataset.url, textContent: dataset.title }));
      return item;
    });
    Object.assign(document.getElementById("selected"), { hidden: !items.length }).replaceChildren(...items);
  };

  const listVisible = () => select(view, { x: view.x + view.width, y: view.y + view.height });

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.15 : 1 / 1.15, placeOf(event));
  }, { passive: false });

  canvas.addEventListener("keydown", ({ key }) => {
    if (key === "+" || key === "=") zoom(1 / 1.3);
    if (key === "-") zoom(1.3);
    if (key === "Enter" && box) listVisible();
  });
  for (const button of document.querySelectorAll("[data-zoom]")) button.onclick = () => zoom(Number(button.dataset.zoom));
  document.querySelector("[data-lists]")?.addEventListener("click", listVisible);

  canvas.addEventListener("dragstart", (event) => event.preventDefault());

  canvas.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch") return; // A finger scrolls and pinches, as anywhere else.
    grip = { node: event.target.closest(".node"), place: placeOf(event), x: event.clientX, y: event.clientY };
    wasDragged = false;
  });

  addEventListener("pointerup", () => (grip = null));

  canvas.addEventListener("pointermove", (event) => {
    if (event.target.dataset.title) document.getElementById("hovered").textContent = event.target.dataset.title;
    if (!grip) return;
    wasDragged ||= Math.hypot(event.clientX - grip.x, event.clientY - grip.y) > DRAG_FROM;
    if (!wasDragged) return;
    const place = placeOf(event);
    if (grip.node) moveNode(grip.node, place);
    else if (box && !event.shiftKey) select(grip.place, place);
    else set(canvas, { viewBox: [view.x + grip.place.x - place.x, view.y + grip.place.y - place.y, view.width, view.height].join(" ") });
  });

  canvas.addEventListener("click", (event) => {
    if (wasDragged) event.preventDefault();
    else if (event.target.dataset.url) location.assign(event.target.dataset.url);
  });
}
