// Suggestions while writing, and importing a file in pieces.

import { attempt, post, run } from "./actions.js";

const PIECE = 900_000;
const form = document.getElementById("capture");
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
let timer;

function chip(label, field, value) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: label });
  button.onclick = () => {
    field.value = field.name === "tags" && field.value ? `${field.value}, ${value}` : value;
    button.remove();
  };
  return button;
}

async function suggest() {
  const { text, kind, tags } = form.elements;
  const found = text.value.trim() ? await run("suggest_tags", { text: text.value }) : null;
  const chips = found ? ["Suggested", chip(found.kind, kind, found.kind), ...found.tags.map((tag) => chip(`#${tag}`, tags, tag))] : [];
  document.getElementById("suggestions").replaceChildren(...chips);
}

if (form && "suggests" in form.dataset) {
  form.elements.text.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => attempt(suggest), 700);
  });
}

async function upload(values, body) {
  try {
    return await post(`/upload?${new URLSearchParams(values)}`, body);
  } catch (error) {
    if (!error.pause || !values.id) throw error;
    await pause(error.pause);
    return upload(values, body);
  }
}

document.getElementById("import")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const { file: { files: [file] }, keep, date_order } = event.target.elements;
  const [bar, output] = event.target.querySelectorAll("progress, output");
  const report = (text, done, total) => {
    output.textContent = text;
    Object.assign(bar, { hidden: !total, max: total || 1, value: done || 0 });
  };
  attempt(async () => {
    const { id } = await upload({ name: file.name });
    for (let offset = 0; offset < file.size; offset += PIECE) {
      report("Uploading", offset, file.size);
      await upload({ id, offset }, file.slice(offset, offset + PIECE));
    }
    let state = await upload({ id, start: 1, keep: keep.checked, date_order: date_order.value });
    while (state.activity) {
      report(state.activity, state.done, state.total);
      await pause(0.3);
      state = await upload({ id });
    }
    if (state.failure) return report(state.failure);
    const { imported, skipped, failed, errors, notices } = state.result;
    const problems = errors.slice(0, 10).map((each) => `Line ${each.line}: ${each.message}`);
    report([`Imported ${imported}, skipped ${skipped}, failed ${failed}.`, ...problems, ...notices].join("\n"));
  }, event.target);
});
