// What every page has: controls that run operations, and the keys.

import { attempt, finish, post, reset, run, say, undoLast } from "./actions.js";
import { forgetAllDrafts, forgetDraft } from "./drafts.js";

function destination(next, reply) {
  if (next === "wiki") return `/wiki?${new URLSearchParams({ topic: reply.topic })}`;
  if (next !== "memory") return next;
  const hinted = new Set([reply.near_duplicate, ...reply.may_end].filter(Boolean).map((each) => each.id));
  return `/memory?${new URLSearchParams([["id", reply.id], ...[...hinted].map((id) => ["ends", id])])}`;
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function act(control, values = {}) {
  const { do: operation, with: fixed, said, next, confirm: question } = control.dataset;
  if (control.dataset.busy || (question && !confirm(question))) return;
  const given = { ...JSON.parse(fixed ?? "{}"), ...values };
  // The same thing again, after an answer that got lost, has the same key.
  if (control.sent?.text !== JSON.stringify(given)) control.sent = { text: JSON.stringify(given), key: newKey() };
  attempt(async () => {
    try {
      const reply = await run(operation, given, control.sent.key);
      forgetDraft(control);
      finish(reply.duplicate ? "You had saved this already" : said, reply, destination(next, reply));
    } catch (error) {
      if (error.code === "already_done") {
        forgetDraft(control);
        finish(said, {});
      } else if (error.code === "conflict" && control.id === "edit" && error.message.includes("version")) {
        finish("Not saved, as it changed meanwhile", {});
      } else throw error;
    }
  }, control);
}

const initial = (field) => field.defaultValue ?? field.querySelector("[selected]")?.value;
const filledIn = (form) => {
  const counts = (field) => ("changesOnly" in form.dataset ? field.value !== initial(field) : field.value);
  return Object.fromEntries([...form.elements].filter((field) => field.name && (field.type !== "radio" || field.checked) && counts(field)).map((field) => [field.name, field.value]));
};

addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.do) return;
  event.preventDefault();
  const values = filledIn(form);
  if ("changesOnly" in form.dataset && !Object.keys(values).length) say("Nothing has changed.");
  else act(form, values);
});

// Back may bring a page that is out of date, or put one row's choice into another row.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) location.reload();
  document.querySelectorAll("select[data-do], input[data-do]").forEach(reset);
});

// An arrow key changes a closed list at each step, so that choice waits for Enter or for leaving it.
let stepping = null;
const saveChoice = (control) => act(control, control.name ? { [control.name]: control.value } : {});
const settle = () => {
  if (stepping && stepping.value !== initial(stepping)) saveChoice(stepping);
  stepping = null;
};
addEventListener("keydown", ({ target, key }) => {
  if (!target.matches("select[data-do]") || key === "Tab") return;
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
  if ("signOut" in dataset) attempt(() => post("/sign-out").then(forgetAllDrafts).then(() => location.assign("/sign-in")));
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
  if (detail.stays && current()) sessionStorage.place = items().indexOf(current());
});
choose(items()[Math.min(sessionStorage.place, items().length - 1)] ?? document.querySelector("[data-starts]"));
delete sessionStorage.place;

addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key.toLowerCase();
  const isTyping = target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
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
