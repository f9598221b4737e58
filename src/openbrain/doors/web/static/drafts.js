// What is typed into a form with data-draft is kept in this browser, until it is saved or discarded.

const PREFIX = "draft ";
const keyOf = (form) => [PREFIX + document.body.dataset.who, location.pathname, new URLSearchParams(location.search).get("id"), form.id].join(" ");
const typed = (form) => [...form.elements].filter((field) => field.name && field.matches("input, textarea") && field.value !== field.defaultValue);

export const forgetDraft = (form) => localStorage.removeItem(keyOf(form));

export function forgetAllDrafts() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}

function keep(form) {
  const values = Object.fromEntries(typed(form).map((field) => [field.name, field.value]));
  if (Object.keys(values).length) localStorage[keyOf(form)] = JSON.stringify({ values, version: form.dataset.draft });
  else forgetDraft(form);
}

function restore(form, { values, version }) {
  for (const [name, value] of Object.entries(values)) if (form.elements[name]) form.elements[name].value = value;
  const said = version === form.dataset.draft ? "This draft is not saved yet." : "The memory has changed since you wrote this draft. Its present text is below.";
  const note = Object.assign(document.createElement("p"), { className: "meta draft", textContent: said });
  const discard = Object.assign(document.createElement("button"), { type: "button", className: "link", textContent: "Discard the draft" });
  discard.onclick = () => {
    form.reset();
    forgetDraft(form);
    note.remove();
  };
  note.append(discard);
  form.prepend(note);
  form.hidden = false;
}

for (const form of document.querySelectorAll("form[data-draft]")) {
  const kept = localStorage[keyOf(form)];
  if (kept) restore(form, JSON.parse(kept));
  form.addEventListener("input", () => keep(form));
}
