// Offers to verify a guest's address, so that they can see their orders.
import { request } from "./api.js";
import { config, t } from "./config.js";
import { element } from "./dom.js";
import { identity } from "./identity.js";
import { forms, link, show } from "./prompts.js";

export const CODE_PATH = "/api/guests/code";

// The address to which a code has gone that can still be entered. Only the server knows.
export async function awaitedAddress() {
  return (await (await request(CODE_PATH)).json()).email;
}

export function offer() {
  if (config.offersMail) show("verify", element("p", {}, t("verify_offer")), link(t("verify"), async () => (await forms()).askForAddress()));
  else show("verify");
}

export async function offerVerification() {
  identity.addEventListener("verified", () => show("verify"));
  const email = identity.isAnonymous && identity.isKnown && (await awaitedAddress().catch(() => null));
  if (!identity.isAnonymous) return;
  if (email) (await forms()).askForCode(email);
  else offer();
}
