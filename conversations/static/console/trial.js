// Sends the agent's unsaved form along with each test message.
import { byId } from "../chat/dom.js";
import "./cards.js"; // A transcript that is put in later does not run its own script.
import { deliver } from "./deliver.js";

const [form, tried, fault] = ["trial", "tried", "trial-fault"].map(byId);

async function play(decision) {
  const body = new FormData(byId("agentconfig_form"));
  for (const [name, value] of new FormData(form)) body.set(name, value);
  body.set("decision", decision);
  // The fault stays outside what is inert, so that a screen reader still hears of it.
  const controls = [tried, form.querySelector(":scope > .buttons")];
  controls.forEach((part) => (part.inert = true));
  const meaning = [body.get("chat"), decision || body.get("message")].join(" ");
  const page = await deliver(form.dataset.url, body, meaning, (text) => (fault.textContent = text));
  if (page !== null) {
    tried.replaceChildren(...new DOMParser().parseFromString(page, "text/html").body.childNodes);
    form.message.value = "";
  }
  controls.forEach((part) => (part.inert = false));
  form.message.focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  form.message.value ||= form.message.placeholder;
  play("");
});
// The button starts disabled: without this script, sending would reload the page and lose the unsaved settings.
form.querySelector("button").disabled = false;
form.addEventListener("reset", () => tried.replaceChildren());
tried.addEventListener("click", ({ target }) => target.matches("button") && play(target.value));
