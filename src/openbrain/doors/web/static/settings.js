// Settings: tokens and links, which are shown once and so cannot come from the server's page.

import { attempt, finish, run, say } from "./actions.js";

const secret = document.getElementById("secret");

function hideSecret() {
  if (!secret) return;
  secret.hidden = true;
  for (const line of secret.querySelectorAll("[data-line]")) line.textContent = "";
}

function showSecret(name, text) {
  secret.querySelector("[data-name]").textContent = name;
  for (const line of secret.querySelectorAll("[data-line]")) line.textContent = line.dataset.line.replace("<secret>", () => text);
  secret.hidden = false;
  secret.focus();
}

// A reload would lose the secret.
async function refreshList() {
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("listed");
  if (!fresh) throw new Error("The list below is out of date. Copy what you need, then reload.");
  document.getElementById("listed").replaceWith(fresh);
}

function onSubmit(id, work) {
  const form = document.getElementById(id);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
    attempt(() => (hideSecret(), work(values, form)), form);
  });
}

const holders = document.querySelector("select[name=holder]");

// A user's token is offered no more rights than the user has.
function followHolder() {
  const apart = document.getElementById("apart");
  apart.hidden = apart.disabled = holders.value !== "apart";
  const allowed = holders.selectedOptions[0].dataset.roles?.split(" ");
  const { role } = holders.form.elements;
  for (const option of role.options) option.disabled = Boolean(allowed) && !allowed.includes(option.value);
  if (role.selectedOptions[0]?.disabled ?? true) role.value = role.querySelector(":enabled")?.value;
}
holders?.addEventListener("change", followHolder);

onSubmit("token", async ({ holder, ...values }, form) => {
  const made = await run("token_create", { ...values, ...JSON.parse(holders?.selectedOptions[0].dataset.with ?? "{}") });
  showSecret(made.name, made.token);
  form.reset();
  if (holders) followHolder();
  await refreshList();
});

async function invite(values) {
  try {
    const { name, link } = await run("user_invite", values);
    showSecret(name, new URL(link, location).href);
  } catch (error) {
    await refreshList().catch(() => {}); // The user may be new, or have a password by now.
    throw error;
  }
  await refreshList();
}

onSubmit("invite", async (values, form) => {
  const { name } = await run("user_create", values);
  form.reset();
  await invite({ name });
});

onSubmit("password", async ({ again, ...values }, form) => {
  if (again !== values.password) throw new Error("The two new passwords differ. Type them again.");
  const reply = await run("user_password", values);
  form.reset();
  finish("Your password is changed", reply);
});

// Over plain http there is no navigator.clipboard, and any browser may refuse it.
async function copy(line) {
  getSelection().selectAllChildren(line);
  const isCopied = (await navigator.clipboard?.writeText(line.textContent).then(() => true, () => false)) || document.execCommand("copy");
  say(isCopied ? "Copied." : "This browser does not let the page copy. The text is selected: copy it yourself.", { isError: !isCopied });
}

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { dataset } = button ?? { dataset: {} };
  if ("copy" in dataset) copy(button.parentElement.querySelector("pre"));
  if ("dismiss" in dataset) hideSecret();
  if (dataset.invites && (!dataset.confirm || confirm(dataset.confirm))) attempt(() => (hideSecret(), invite(JSON.parse(dataset.invites))), button);
});
addEventListener("pagehide", hideSecret);
