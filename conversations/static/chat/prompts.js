// The strips above the message box: their parts, and where a handoff stands.
import { onDemand } from "./api.js";
import { t } from "./config.js";
import { byId, element } from "./dom.js";
import { identity } from "./identity.js";

export const link = (label, onclick) => element("button", { type: "button", className: "text-button", onclick }, label);

export const forms = onDemand("./forms.js");

export function show(id, ...parts) {
  byId(id).replaceChildren(...parts);
  byId(id).hidden = !parts.length;
}

let shown;

export async function showHandoff(conversationId, handoff, listeners) {
  const state = JSON.stringify([conversationId, handoff]);
  if (state === shown) return;
  shown = state;
  byId("person").hidden = !!handoff?.agentIsQuiet || !identity.mayChat;
  byId("disclosure").textContent = t(handoff?.agentIsQuiet ? "disclosure_staff" : "disclosure");
  byId("subtitle").hidden = handoff?.status === "joined";
  document.body.classList.toggle("with-staff", !!handoff);
  if (!handoff) return show("handoff");
  const { showHandoffStrip } = await forms();
  if (state === shown) showHandoffStrip(conversationId, handoff, listeners);
}
