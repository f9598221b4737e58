// Grades are staged, and sent as one batch that one undo takes back.

import { attempt, finish, run } from "./actions.js";

const send = document.getElementById("send");
const pressed = (within = document) => [...within.querySelectorAll("[data-verdict][aria-pressed=true]")];
let isSent = false;

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-verdict]");
  if (!button) return;
  const stages = button.ariaPressed !== "true";
  for (const other of pressed(button.closest("[data-item]"))) other.ariaPressed = "false";
  button.ariaPressed = String(stages);
  send.disabled = !pressed().length;
  send.querySelector("span").textContent = pressed().length;
  if (stages) dispatchEvent(new CustomEvent("move", { detail: 1 }));
});

send?.addEventListener("click", () =>
  attempt(async () => {
    const grades = pressed().map((button) => {
      const item = button.closest("[data-item]");
      const [text, note] = [...item.querySelectorAll("input")].map((field) => (field.value !== field.defaultValue && field.value) || null);
      return { id: item.dataset.id, verdict: button.dataset.verdict, text, note };
    });
    const reply = await run("grade_batch", { grades });
    isSent = true;
    finish(`Graded ${reply.graded}`, reply);
  }, send),
);

addEventListener("beforeunload", (event) => {
  if (pressed().length && !isSent) event.preventDefault();
});
