// Suggestions while writing, and importing a file in pieces.

import { attempt, offer, post, run } from "./actions.js";

const PIECE = 900_000;
const form = document.getElementById("capture");
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
let timer;

function chip(label, field, value) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "chip", textContent: label });
  button.onclick = () => {
    field.value = field.name === "tags" && field.value ? `${field.value}, ${value}` : value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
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

// Of a folder, only what an import would read or name is sent.
const READABLE = /\.(pdf|docx?|pptx?|od[tp]|rtf|epub|eml|mbox|msg|x?html?|md|markdown|mdx|txt|rst|adoc|csv|jsonl?|enex)$/i;
const PASSED_OVER = /\/(\.|~\$|node_modules\/)/;

function askDateOrder(name, date) {
  const question = document.getElementById("date-question");
  question.querySelector("p").textContent = `${name} has the date ${date}. Does its day come first, or its month?`;
  question.hidden = false;
  question.querySelector("button").focus();
  return new Promise((resolve) => {
    question.onclick = ({ target }) => {
      if (!target.value) return;
      question.hidden = true;
      resolve(target.value);
    };
  });
}

async function read(id, options, report) {
  let state = await upload({ id, start: 1, ...options });
  while (state.activity) {
    report(state.activity, state.done, state.total);
    await pause(0.3);
    state = await upload({ id });
  }
  return state;
}

async function importOne(name, files, options, report) {
  const { id } = await upload({ name });
  for (const file of files) {
    const about = { id, path: file.webkitRelativePath.replace(/^[^/]*/, ""), changed_at: Math.max(Math.floor(file.lastModified / 1000), 0) };
    for (let offset = 0; offset < (file.size || 1); offset += PIECE) {
      report(`Uploading ${file.name}`, offset, file.size);
      await upload({ ...about, offset }, file.slice(offset, offset + PIECE));
    }
  }
  const outcome = await read(id, options, report);
  if (!outcome.unclear_date) return outcome;
  report("");
  return read(id, { ...options, date_order: await askDateOrder(name, outcome.unclear_date) }, report);
}

document.getElementById("import")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const { file, folder, keep, date_order } = event.target.elements;
  const [bar, output] = event.target.querySelectorAll("progress, output");
  const report = (text, done, total) => {
    output.textContent = text;
    Object.assign(bar, { hidden: !total, max: total || 1, value: done || 0 });
  };
  const inFolder = [...folder.files].filter((each) => READABLE.test(each.name) && !PASSED_OVER.test(each.webkitRelativePath));
  if (!file.files.length && !inFolder.length) return report("Choose a file, or a folder that has documents.");
  attempt(async () => {
    const options = { keep: keep.checked, date_order: date_order.value };
    const results = [];
    for (const each of file.files) results.push(await importOne(each.name, [each], options, report));
    if (inFolder.length) results.push(await importOne(inFolder[0].webkitRelativePath.split("/")[0], inFolder, options, report));
    const [imported, skipped, failed] = ["imported", "skipped", "failed"].map((name) => results.reduce((sum, each) => sum + each[name], 0));
    const said = new Set(results.flatMap((each) => each.notices));
    const offers = new Map(results.flatMap((each) => each.offers).map((each) => [each.label, offer(each)]));
    event.target.querySelector(".offers").replaceChildren(...offers.values());
    report([`Imported ${imported}, skipped ${skipped}, failed ${failed}.`, ...said].join("\n"));
  }, event.target);
});
