// Mouse, fingers and keys, as moves of the view.

import { distance, middleOf } from "./view.js";

const DRAG_FROM = 6;
const KEY_STEP = 60;
const KEY_ZOOM = 1.6;

// `onGrab` may return a function that takes over a drag from that spot.
export function followGestures(canvas, view, { onHover, onTap, onGrab }) {
  const pointers = new Map();
  let press = null;

  const spotOf = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    const spot = spotOf(event);
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, spot);
    press = { spot, isDrag: pointers.size > 1, drag: event.pointerType === "mouse" && onGrab(spot) };
  });

  canvas.addEventListener("pointermove", (event) => {
    const spot = spotOf(event);
    if (!pointers.has(event.pointerId)) return onHover(spot);
    press.isDrag ||= distance(spot, press.spot) > DRAG_FROM;
    if (!press.isDrag) return;
    const before = [...pointers.values()];
    pointers.set(event.pointerId, spot);
    onHover(null);
    if (press.drag) press.drag(spot);
    else carry(view, before, [...pointers.values()]);
  });

  canvas.addEventListener("pointerup", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => onHover(null));
  // Not on lifting the finger: its click would then land on the details that have just opened.
  canvas.addEventListener("click", (event) => press && !press.isDrag && onTap(spotOf(event)));

  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    onHover(null);
    view.zoomBy(wheelFactor(event), spotOf(event));
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => followKey(view, event));
}

// Keeps what lay under the pointers under them.
function carry(view, before, after) {
  const [from, to] = [middleOf(before), middleOf(after)];
  view.pan(to.x - from.x, to.y - from.y);
  if (after.length === 2) view.zoomBy(distance(...after) / Math.max(1, distance(...before)), to);
}

// A pinch on a trackpad comes as small steps with Ctrl; some wheels count in lines.
function wheelFactor({ deltaY, deltaMode, ctrlKey }) {
  const pixels = deltaY * (deltaMode ? 30 : 1) * (ctrlKey ? 4 : 1);
  return 2 ** Math.min(1, Math.max(-1, -pixels / 300));
}

function followKey(view, event) {
  const move = {
    ArrowLeft: () => view.pan(KEY_STEP, 0),
    ArrowRight: () => view.pan(-KEY_STEP, 0),
    ArrowUp: () => view.pan(0, KEY_STEP),
    ArrowDown: () => view.pan(0, -KEY_STEP),
    "+": () => view.zoomBy(KEY_ZOOM),
    "=": () => view.zoomBy(KEY_ZOOM),
    "-": () => view.zoomBy(1 / KEY_ZOOM),
    0: () => view.fit(),
  }[event.key];
  if (!move || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  move();
}
