// Fast results while typing, and the best on Enter.

import { attempt, fragment } from "./actions.js";

const form = document.getElementById("search");
let timer;
let latest = 0;

function show(effort) {
  clearTimeout(timer);
  const asked = ++latest;
  const given = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `/search?${given}`);
  attempt(async () => {
    const html = await fragment(`/search?${given}&part=results${effort ? `&effort=${effort}` : ""}`);
    if (asked === latest) document.getElementById("results").innerHTML = html;
  });
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => show("fast"), 150);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  show();
});
