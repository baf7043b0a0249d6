// Keeps the inbox current. The server draws it; only the parts that changed are swapped, so a draft is never touched.
import { byId } from "../chat/dom.js";
import { listen } from "../chat/pings.js";
import { deliver } from "./deliver.js";

const [form, log, orders, title] = [byId("talk"), byId("log"), byId("orders"), document.title];
// The buttons start disabled: sent without this script, a reply would stay in the box to be sent again.
form?.querySelectorAll("button").forEach((button) => (button.disabled = false));
const drawn = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part, part.innerHTML]));

async function fetchPage(url) {
  const response = await fetch(url);
  if (response.redirected) location.reload(); // Logged out.
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function refresh() {
  const page = await fetchPage(`${location.search || "?"}&live`);
  const atEnd = log && log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  for (const [part, before] of drawn) {
    const fresh = page.getElementById(part.id);
    if (!fresh) return location.replace("?");
    if (fresh.innerHTML === before) continue;
    drawn.set(part, fresh.innerHTML);
    const unfolded = [...part.querySelectorAll("details")].map((details) => details.open);
    part.replaceChildren(...fresh.childNodes);
    part.querySelectorAll("details").forEach((details, index) => (details.open = unfolded[index]));
  }
  if (atEnd) log.scrollTop = log.scrollHeight;
  const waiting = page.getElementById("queue").dataset.waiting.length;
  document.title = waiting ? `(${waiting}) ${title}` : title;
}

const update = listen("/ws/inbox", refresh, { polls: () => true }).check;

if (form) {
  log.scrollTop = log.scrollHeight;
  fetchPage(orders.dataset.source).then(
    (page) => orders.replaceChildren(...page.body.childNodes),
    () => (orders.textContent = "The orders couldn't be loaded."),
  );
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = true;
    const [body, sent] = [new FormData(form, event.submitter), form.text.value];
    const hasText = ["reply", "note"].includes(body.get("do"));
    const meaning = `${body.get("do")} ${hasText ? sent : body.get("seen")}`;
    const isDone = (await deliver("", body, meaning, (text) => (byId("fault").textContent = text))) !== null;
    // What was typed meanwhile is the start of the next reply.
    if (isDone && hasText) form.text.value = form.text.value.replace(sent, "");
    form.text.focus();
    form.ariaBusy = null;
    update();
  });
  form.text?.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(byId("reply"));
  });
}
