// The strips above the message box: their parts, and where a handoff stands.
import { config, t } from "./config.js";
import { explain, write } from "./delivery.js";
import { byId, element } from "./dom.js";
import { identity } from "./identity.js";

export const link = (label, onclick) => element("button", { type: "button", className: "text-button", onclick }, label);
export const EMAIL = { type: "email", autocomplete: "email" };

// One field and its button. What `submit` throws is shown beneath them.
export function ask(label, properties, action, submit) {
  const input = element("input", { required: true, ...properties });
  const button = element("button", { className: "button primary" }, action);
  const fault = element("p", { className: "fault", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    fault.textContent = "";
    await submit(input.value.trim()).catch((error) => (fault.textContent = error.code ? explain(error) : t("unknown_fault")));
    button.disabled = false;
  }
  return element("form", { className: "ask", onsubmit }, element("label", {}, label, input), button, fault);
}

export function show(id, ...parts) {
  byId(id).replaceChildren(...parts);
  byId(id).hidden = !parts.length;
}

let shown;

export function showHandoff(conversationId, handoff, { onChange, onFault }) {
  if (shown === (shown = JSON.stringify([conversationId, handoff]))) return;
  byId("person").hidden = !!handoff?.agentIsQuiet || !identity.mayChat;
  byId("disclosure").textContent = t(handoff?.agentIsQuiet ? "disclosure_staff" : "disclosure");
  byId("subtitle").hidden = handoff?.status === "joined";
  document.body.classList.toggle("with-staff", !!handoff);
  if (!handoff) return show("handoff");
  const change = (options) => write(`/api/conversations/${conversationId}/handoff`, options).then(onChange);
  const leave = (email) => change({ method: "PATCH", body: { email } });
  const form = () => ask(t("leave_address"), { ...EMAIL, value: config.email ?? identity.person.email ?? "" }, t("save"), leave);
  const parts = [element("p", {}, t(`status_${handoff.status}`))];
  if (handoff.status !== "joined") {
    const offer = link(t("reply_by_email"), () => offer.replaceWith(form()));
    const back = link(t("back_to_assistant"), async () => {
      back.disabled = true;
      await change({ method: "DELETE" }).catch((error) => onFault(explain(error)));
      back.disabled = false;
    });
    parts.push(back);
    if (handoff.offersMail && !handoff.email) parts.push(handoff.status === "away" ? form() : offer);
  }
  show("handoff", ...parts);
}
