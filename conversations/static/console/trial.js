// Sends the agent's unsaved form along with each test message.
import { byId } from "../chat/dom.js";

const [form, tried, fault] = ["trial", "tried", "trial-fault"].map(byId);

async function play(decision) {
  const body = new FormData(byId("agentconfig_form"));
  for (const [name, value] of new FormData(form)) body.set(name, value);
  body.set("decision", decision);
  form.inert = true;
  fault.textContent = "";
  const response = await fetch(form.dataset.url, { method: "POST", body }).catch(() => null);
  if (response?.ok) {
    tried.replaceChildren(...new DOMParser().parseFromString(await response.text(), "text/html").body.childNodes);
    form.message.value = "";
  } else {
    fault.textContent = (await response?.json().catch(() => null))?.detail ?? "That didn't reach the server.";
  }
  form.inert = false;
  form.message.focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  form.message.value ||= form.message.placeholder;
  play("");
});
// It starts disabled: without this script, sending would reload the page and lose the unsaved settings.
form.querySelector("button").disabled = false;
form.addEventListener("reset", () => tried.replaceChildren());
tried.addEventListener("click", ({ target }) => target.matches("button") && play(target.value));
