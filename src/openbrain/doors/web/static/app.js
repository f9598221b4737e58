// What every page has: controls that run operations, and the keys.

import { attempt, finish, post, run, say, undoLast } from "./actions.js";

function destination(next, reply) {
  if (next === "wiki") return `/wiki?${new URLSearchParams({ topic: reply.topic })}`;
  if (next !== "memory") return next;
  const hinted = new Set([reply.near_duplicate, ...reply.may_end].filter(Boolean).map((each) => each.id));
  return `/memory?${new URLSearchParams([["id", reply.id], ...[...hinted].map((id) => ["ends", id])])}`;
}

function act(control, values = {}) {
  const { do: operation, with: fixed, said, next, confirm: question, shows } = control.dataset;
  if (question && !confirm(question)) return;
  attempt(async () => {
    const reply = await run(operation, { ...JSON.parse(fixed ?? "{}"), ...values }).catch((error) => {
      if (error.code !== "conflict" || control.id !== "edit" || !error.message.includes("version")) throw error;
      sessionStorage.draft = JSON.stringify(values);
    });
    if (!reply) return finish("Not saved, as it changed meanwhile. Your draft is in the editor, and the current text below it", {});
    if (shows) control.querySelector("output").textContent = reply[shows];
    else finish(reply.duplicate ? "You had saved this already" : said, reply, destination(next, reply));
  }, control);
}

const initial = (field) => field.defaultValue ?? field.querySelector("[selected]")?.value;
const filledIn = (form) => {
  const counts = (field) => ("changesOnly" in form.dataset ? field.value !== initial(field) : field.value);
  return Object.fromEntries([...form.elements].filter((field) => field.name && counts(field)).map((field) => [field.name, field.value]));
};

addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.do) return;
  event.preventDefault();
  const values = filledIn(form);
  if ("changesOnly" in form.dataset && !Object.keys(values).length) say("Nothing has changed.");
  else act(form, values);
});

const editor = document.getElementById("edit");
let isLeaving = false;
addEventListener("beforeunload", (event) => {
  if (editor && !isLeaving && Object.keys(filledIn(editor)).length) event.preventDefault();
});
if (editor && sessionStorage.draft) {
  for (const [name, value] of Object.entries(JSON.parse(sessionStorage.draft))) editor.elements[name].value = value;
  editor.hidden = false;
}
delete sessionStorage.draft;

// An arrow key changes a closed list at each step, so that choice waits for Enter or for leaving it.
let stepping = null;
const saveChoice = (control) => act(control, control.name ? { [control.name]: control.value } : {});
const settle = () => {
  if (stepping && stepping.value !== initial(stepping)) saveChoice(stepping);
  stepping = null;
};
addEventListener("keydown", ({ target, key }) => {
  if (!target.matches("select[data-do]")) return;
  stepping = target;
  if (key === "Enter") settle();
});
addEventListener("focusout", settle);
addEventListener("change", ({ target }) => {
  if (target.dataset.do && target !== stepping) saveChoice(target);
});

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { dataset } = button;
  const beside = button.parentElement?.querySelector("[data-beside]");
  if (dataset.do) act(button, beside?.value ? { [beside.name]: beside.value } : {});
  if (dataset.opens) {
    const panel = document.getElementById(dataset.opens);
    panel.hidden = !panel.hidden;
    panel.querySelector("textarea, input").focus();
  }
  if ("showKeys" in dataset) document.getElementById("keys").showModal();
  if ("signOut" in dataset) attempt(() => post("/sign-out").then(() => location.assign("/sign-in")));
  if ("themeSwitch" in dataset) {
    const root = document.documentElement.dataset;
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.theme = root.theme = isDark ? "light" : "dark";
  }
  if (button.matches(".menu")) button.ariaExpanded = String(button.ariaExpanded !== "true");
});

const items = () => [...document.querySelectorAll("[data-item]")];
const current = () => document.querySelector("[data-item].current");

function choose(item) {
  if (!item) return;
  current()?.classList.remove("current");
  item.classList.add("current");
}

function move(step) {
  const item = items()[items().indexOf(current()) + step];
  if (!item) return;
  choose(item);
  item.tabIndex = -1;
  (item.querySelector("a.open") ?? item).focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

addEventListener("move", (event) => move(event.detail));
addEventListener("focusin", ({ target }) => choose(target.closest?.("[data-item]")));
addEventListener("finished", ({ detail }) => {
  isLeaving = true;
  if (detail.stays && current()) sessionStorage.place = items().indexOf(current());
});
choose(items()[Math.min(sessionStorage.place, items().length - 1)] ?? document.querySelector("[data-starts]"));
delete sessionStorage.place;

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
  if ((event.ctrlKey || event.metaKey) && key === "k") {
    const box = document.querySelector("#search [type=search]");
    if (box) box.select();
    else location.assign("/search");
  } else if ((event.ctrlKey || event.metaKey) && key === "enter") {
    if (target.form) target.form.requestSubmit();
    else document.getElementById("send")?.click();
  } else if (isTyping && key === "escape") {
    target.blur();
  } else if (key === "arrowdown" && target.type === "search") {
    move(1);
  } else if (isTyping || event.ctrlKey || event.metaKey || event.altKey || event.repeat && !"jk".includes(key) || document.querySelector("dialog[open]")) {
    return;
  } else {
    const bound = `[data-key="${CSS.escape(key)}"]`;
    const control = current()?.querySelector(bound) ?? document.querySelector(`${bound}:not([data-item] *)`);
    const commands = {
      c: () => location.assign("/capture"),
      "?": () => document.getElementById("keys").showModal(),
      j: () => move(1),
      k: () => move(-1),
      z: undoLast,
    };
    if (control) control.click();
    else if (Object.hasOwn(commands, key)) commands[key]();
    else return;
  }
  event.preventDefault();
});
