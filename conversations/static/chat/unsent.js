// A message or decision is kept until the server has answered it, so that a reload can ask again under the same key.
import { config } from "./config.js";
import { identity } from "./identity.js";

const NAME = "chatsite:unsent";
// After this long, the customer no longer expects it to be sent.
const FRESH = 15 * 60_000;

// The widget's state is kept by the shop's page, which clears it when its customer changes.
function read() {
  if (config.embedding) return identity.state.unsent;
  try {
    const kept = JSON.parse(sessionStorage.getItem(NAME));
    return kept?.owner === config.owner ? kept : store(undefined);
  } catch {
    // Storage is blocked.
  }
}

function store(unsent) {
  if (config.embedding) return identity.save({ unsent });
  try {
    if (unsent) sessionStorage.setItem(NAME, JSON.stringify({ ...unsent, owner: config.owner }));
    else sessionStorage.removeItem(NAME);
  } catch {
    // Storage is blocked.
  }
}

export const keep = (asked) => store({ since: Date.now(), ...asked });

// Kept for the customer to send again, and never sent without them.
export const hold = (asked) => store({ ...asked, since: 0 });

export function forget(key) {
  if (read()?.key === key) store(undefined);
}

export function leftOver() {
  const kept = read();
  return kept && { ...kept, isFresh: Date.now() - kept.since < FRESH };
}

document.querySelector("form.account")?.addEventListener("submit", () => store(undefined));
