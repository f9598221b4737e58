// Finding the other end of a link.

import { attempt, fragment } from "./actions.js";

const box = document.getElementById("find-target");
let timer;

async function show() {
  const query = box.value;
  const html = await fragment(`/search?${new URLSearchParams({ query, part: "targets", effort: "fast", from: box.dataset.from })}`);
  if (query !== box.value) return;
  document.getElementById("targets").innerHTML = html;
  box.form.querySelector("button").disabled = !box.form.querySelector("[type=radio]");
}

box?.addEventListener("input", () => {
  box.form.querySelector("button").disabled = true;
  clearTimeout(timer);
  timer = setTimeout(() => attempt(show), 150);
});
