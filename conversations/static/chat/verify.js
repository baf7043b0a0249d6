// Verifies a guest's address, so that they can see their orders: asks for it, then for the code mailed to it.
import { request } from "./api.js";
import { config, t } from "./config.js";
import { byId, element } from "./dom.js";
import { identity } from "./identity.js";
import { EMAIL, ask, link, show } from "./prompts.js";

const PATH = `/api/guests/code?lang=${t("lang")}`;
const CODE = { inputMode: "numeric", autocomplete: "one-time-code" };

const focusField = () => byId("verify").querySelector("input")?.focus();

// The address to which a code has gone that can still be entered. Only the server knows.
async function awaitedAddress() {
  return (await (await request(PATH)).json()).email;
}

function offer() {
  if (config.offersMail) show("verify", element("p", {}, t("verify_offer")), link(t("verify"), () => askForAddress()));
  else show("verify");
}

function askForAddress(value = "") {
  show("verify", ask(t("order_email"), { ...EMAIL, value }, t("send_code"), sendCode), link(t("cancel"), offer));
  focusField();
}

function askForCode(email) {
  const again = config.offersMail ? [link(t("new_code"), () => askForAddress(email))] : [];
  show("verify", ask(t("enter_code", { email }), CODE, t("confirm"), enterCode), ...again, link(t("cancel"), offer));
}

async function sendCode(email) {
  try {
    await request(PATH, { body: { email } });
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
    identity.saveVerified(await (await request(PATH, { method: "PUT", body: { code } })).json());
  } catch (error) {
    if (!identity.isAnonymous) return;
    if (error.status < 500) identity.saveGuest({ code: "" });
    throw error;
  }
}

export async function offerVerification() {
  identity.addEventListener("verified", () => show("verify"));
  const email = identity.isAnonymous && identity.isKnown && (await awaitedAddress().catch(() => null));
  if (!identity.isAnonymous) return;
  if (email) askForCode(email);
  else offer();
}
