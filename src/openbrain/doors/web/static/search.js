// Fast results while typing, and the best on Enter.

import { attempt } from "./actions.js";

const form = document.getElementById("search");
let timer;
let latest = 0;

function show(effort) {
  clearTimeout(timer);
  const asked = ++latest;
  const given = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", `/search?${given}`);
  attempt(async () => {
    const response = await fetch(`/search?${given}&part=1${effort ? `&effort=${effort}` : ""}`);
    if (response.redirected) return location.reload();
    if (!response.headers.get("content-type").includes("html")) throw new Error((await response.json()).error.message);
    const html = await response.text(); // Rendered, and escaped, by the server.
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
