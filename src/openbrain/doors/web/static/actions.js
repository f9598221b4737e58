// Calling operations, and saying what came of it. Stored text only ever goes into textContent.

const toast = document.querySelector(".toast");
const [message, undoButton] = toast.children;
let timer;

export async function post(address, body) {
  const headers = { "x-csrf-token": document.querySelector("meta[name=csrf]").content };
  const response = await fetch(address, { method: "POST", headers, body }).catch(() => {
    throw new Error("The server does not answer. Reload to see whether this was saved.");
  });
  const reply = await response.json().catch(() => ({ error: { message: `The server answered with ${response.status}.` } }));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error.message), { code: reply.error.code, pause: response.status === 429 && response.headers.get("retry-after") });
}

export const run = (operation, values) => post(`/do?operation=${operation}`, JSON.stringify(values));

export function say(text, { change, isError } = {}) {
  message.textContent = text;
  toast.classList.toggle("error", Boolean(isError));
  toast.hidden = false;
  undoButton.hidden = !change;
  undoButton.onclick = () => attempt(async () => finish("Undone", await run("undo", { change })));
  clearTimeout(timer);
  timer = setTimeout(() => (toast.hidden = true), isError ? 20000 : 10000);
}

export const undoLast = () => !toast.hidden && !undoButton.hidden && undoButton.click();

// The server renders the result, so what is to be said has to outlast the page.
export function finish(said, reply, address) {
  sessionStorage.said = JSON.stringify([[`${said}.`, ...(reply.notices ?? [])].join(" "), reply.change]);
  dispatchEvent(new CustomEvent("finished", { detail: { stays: !address } }));
  if (address) location.assign(address);
  else location.reload();
}

export async function attempt(work, control) {
  if (control?.dataset.busy) return;
  if (control) control.dataset.busy = "yes";
  try {
    await work();
  } catch (error) {
    say(error.message, { isError: true });
    if (control?.type === "checkbox") control.checked = control.defaultChecked;
  }
  if (control) delete control.dataset.busy;
}

if (sessionStorage.said) {
  const [text, change] = JSON.parse(sessionStorage.said);
  delete sessionStorage.said;
  say(text, { change });
}
