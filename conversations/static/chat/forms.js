// The strips that take a guest's address and code, or show a handoff. Few chats need them, so they are loaded on demand.
import { request } from "./api.js";
import { config, t } from "./config.js";
import { explain, write } from "./delivery.js";
import { byId, element } from "./dom.js";
import { identity } from "./identity.js";
import { link, show } from "./prompts.js";
import { CODE_PATH, awaitedAddress, offer } from "./verify.js";

const EMAIL = { type: "email", autocomplete: "email" };
const CODE = { inputMode: "numeric", autocomplete: "one-time-code" };

const focusField = () => byId("verify").querySelector("input")?.focus();

// One field and its button. What `submit` throws is shown beneath them.
function ask(label, properties, action, submit) {
  const input = element("input", { required: true, dir: "ltr", ...properties });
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

export function askForAddress(value = "") {
  show("verify", ask(t("order_email"), { ...EMAIL, value }, t("send_code"), sendCode), link(t("cancel"), offer));
  focusField();
}

export function askForCode(email) {
  const again = config.offersMail ? [link(t("new_code"), () => askForAddress(email))] : [];
  show("verify", ask(t("enter_code", { email }), CODE, t("confirm"), enterCode), ...again, link(t("cancel"), offer));
}

async function sendCode(email) {
  try {
    await request(CODE_PATH, { body: { email } });
  } catch (error) {
    // The code may have been sent and only the response lost, so ask the server before reporting a failure.
    const isRefusal = error.status < 500;
    if (isRefusal || (await awaitedAddress().catch(() => null)) !== email.toLowerCase()) throw error;
  }
  askForCode(email);
  focusField();
}

async function enterCode(code) {
  // The code is kept until the response comes. If that is lost, entering it again is the only way to the new token.
  identity.saveGuest({ code });
  try {
    identity.saveVerified(await (await request(CODE_PATH, { method: "PUT", body: { code } })).json());
  } catch (error) {
    if (!identity.isAnonymous) return;
    if (error.status < 500) identity.saveGuest({ code: "" });
    throw error;
  }
}

export function showHandoffStrip(conversationId, handoff, { onChange, onFault }) {
  const change = (options) => write(`/api/conversations/${conversationId}/handoff`, options).then(onChange);
  const leave = (email) => change({ method: "PATCH", body: { email } });
  const form = () => ask(t("leave_address"), { ...EMAIL, value: config.email ?? identity.person.email ?? "" }, t("save"), leave);
  const parts = [element("p", {}, t(`status_${handoff.status}`))];
  if (handoff.status !== "joined") {
    const byMail = link(t("reply_by_email"), () => byMail.replaceWith(form()));
    const back = link(t("back_to_assistant"), async () => {
      back.disabled = true;
      await change({ method: "DELETE" }).catch((error) => onFault(explain(error)));
      back.disabled = false;
    });
    parts.push(back);
    if (handoff.offersMail && !handoff.email) parts.push(handoff.status === "away" ? form() : byMail);
  }
  show("handoff", ...parts);
}
