// Calling operations, and saying what came of it. Stored text only ever goes into textContent.

const toast = document.querySelector(".toast");
const [message, offered, undoButton, closeButton] = toast.children;
let timer;
let isLeaving = false;

export async function post(address, body, more = {}) {
  const headers = { "x-csrf-token": document.querySelector("meta[name=csrf]").content, ...more };
  const response = await fetch(address, { method: "POST", headers, body }).catch(() => {
    throw new Error("The server does not answer. Try again, or reload to see whether this was saved.");
  });
  const reply = await response.json().catch(() => ({ error: { message: `The server answered with ${response.status}.` } }));
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error.message), { code: reply.error.code, pause: response.status === 429 && response.headers.get("retry-after") });
}

// With a key, the server carries it out once, however often it is sent.
export const run = (operation, values, key) => post(`/do?operation=${operation}`, JSON.stringify(values), key ? { "idempotency-key": key } : {});

// A piece of a page. The server has rendered and escaped it.
export async function fragment(address) {
  const response = await fetch(address);
  if (response.redirected) location.reload();
  if (!response.headers.get("content-type").includes("html")) throw new Error((await response.json()).error.message);
  return response.text();
}

export function offer({ label, operation, arguments: values, href }) {
  if (!operation) return Object.assign(document.createElement("a"), { className: "button quiet", textContent: label, href });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: label });
  Object.assign(button.dataset, { do: operation, with: JSON.stringify(values ?? {}), said: "Done", next: href });
  return button;
}

export function say(text, { change, isError, notices = [], offers = [] } = {}) {
  message.textContent = [text, ...notices].join(" ");
  offered.replaceChildren(...offers.map(offer));
  toast.classList.toggle("error", Boolean(isError));
  toast.hidden = false;
  undoButton.hidden = !change;
  undoButton.onclick = () => attempt(async () => finish("Undone", await run("undo", { change })), undoButton);
  clearTimeout(timer);
  // What has to be read, or acted on, stays until it is closed.
  if (!isError && !notices.length) timer = setTimeout(() => (toast.hidden = true), 10000);
}

closeButton.onclick = () => (toast.hidden = true);

export const undoLast = () => !toast.hidden && !undoButton.hidden && undoButton.click();

// The server renders the result, so what is to be said has to outlast the page.
export function finish(said, { change, notices, offers, undone, skipped }, address) {
  if (undone === 0) said = "Nothing was undone";
  else if (undone && skipped) said = "Undone in part";
  sessionStorage.said = JSON.stringify([`${said}.`, { change, notices, offers }]);
  isLeaving = true;
  dispatchEvent(new CustomEvent("finished", { detail: { stays: !address } }));
  if (address) location.assign(address);
  else location.reload();
}

// Make a control show what the server said, not what was last chosen in it.
export function reset(control) {
  if (control.type === "checkbox") control.checked = control.defaultChecked;
  else if (control.options) for (const option of control.options) option.selected = option.defaultSelected;
  else if (control.type === "color") control.value = control.defaultValue;
}

export async function attempt(work, control) {
  if (control?.dataset.busy) return;
  if (control) control.dataset.busy = "yes";
  try {
    await work();
  } catch (error) {
    say(error.message, { isError: true });
    if (control) reset(control);
  }
  // On a slow line the old page stays a while, and must not take the same thing again.
  if (control && !isLeaving) delete control.dataset.busy;
}

if (sessionStorage.said) {
  const said = JSON.parse(sessionStorage.said);
  delete sessionStorage.said;
  say(...said);
}
