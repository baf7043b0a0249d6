// The strips above the message box: where a handoff stands, and a guest's way to their orders.
import { request } from "./api.js";
import { config, t } from "./config.js";
import { explain, write } from "./delivery.js";
import { byId, element } from "./dom.js";
import { identity } from "./identity.js";

const link = (label, onclick) => element("button", { type: "button", className: "text-button", onclick }, label);
const EMAIL = { type: "email", autocomplete: "email" };

// One field and its button. What `submit` throws is shown beneath them.
function ask(label, properties, action, submit) {
  const input = element("input", { required: true, ...properties });
  const button = element("button", { className: "button primary" }, action);
  const fault = element("p", { className: "fault", role: "alert" });
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    await submit(input.value.trim()).catch((error) => (fault.textContent = error.status ? error.message : t("unknown_fault")));
    button.disabled = false;
  }
  return element("form", { className: "ask", onsubmit }, element("label", {}, label, input), button, fault);
}

function show(id, ...parts) {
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
  const form = () => ask(t("leave_address"), { ...EMAIL, value: config.email ?? identity.state.email ?? "" }, t("save"), leave);
  const parts = [element("p", {}, t(`status_${handoff.status}`))];
  if (handoff.status !== "joined") {
    const offer = link(t("reply_by_email"), () => offer.replaceWith(form()));
    const back = link(t("back_to_assistant"), async () => {
      back.disabled = true;
      await change({ method: "DELETE" }).catch((error) => onFault(explain(error)));
      back.disabled = false;
    });
    parts.push(back);
    if (!handoff.email) parts.push(handoff.status === "away" ? form() : offer);
  }
  show("handoff", ...parts);
}

export function offerVerification(onVerified) {
  const path = `/api/guests/code?lang=${t("lang")}`;
  const step = (...parts) => {
    show("verify", ...parts, link(t("cancel"), start));
    byId("verify").querySelector("input").focus();
  };
  const start = () => show("verify", element("p", {}, t("verify_offer")), link(t("verify"), () => step(ask(t("order_email"), EMAIL, t("send_code"), sendCode))));

  async function sendCode(email) {
    await request(path, { body: { email } });
    step(ask(t("enter_code", { email }), { inputMode: "numeric", autocomplete: "one-time-code" }, t("confirm"), checkCode));
  }

  async function checkCode(code) {
    const { token, email } = await (await request(path, { method: "PUT", body: { code } })).json();
    identity.save({ guest: token, email });
    show("verify");
    onVerified(email);
  }

  if (identity.isAnonymous) start();
}
