// Every write is repeated under one key until the server answers it. Until then, its outcome is shown as unknown.
import { Refused, SILENCE, request } from "./api.js";
import { t } from "./config.js";
import { byId, element } from "./dom.js";

const PAUSES = [100, 400, 1000, 2000, 2000, 2000, 3000, 3000, 3000, 5000];
const MAX_FAULT_RETRIES = 4;

// At most 32 characters, since it is also a message's `clientId`.
export const newKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

// The writes whose outcome is unknown. Each has the `text` to show, and a way to `hurry` its next attempt.
const doubts = new Set();

const hurry = () => doubts.forEach((doubt) => doubt.hurry());
addEventListener("online", hurry);

let shown = "";

function showDoubts() {
  const text = [...new Set([...doubts].map((doubt) => doubt.text))].join(" ");
  if (text === shown) return;
  shown = text;
  const retry = element("button", { type: "button", className: "text-button", onclick: hurry }, t("retry"));
  byId("doubt").replaceChildren(text && element("p", { className: "note error" }, element("span", {}, text), retry));
}

// A proxy's error page has no code, and says nothing of what the server did.
const isAnswer = (error) => error instanceof Refused && error.status !== 408 && (error.status < 500 || !!error.code);

// These errors can come after a commit, so they do not prove that nothing happened.
const isFault = (error) => ["unavailable", "internal_error"].includes(error.code);

const aborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

// Runs `attempt` until it returns or is refused. It is given a `signal`, and `heard`, to call at each sign of life.
// `unknown` gives the text to show meanwhile. A refusal has `afterDoubt` if an earlier attempt may have arrived.
export async function insist(attempt, { unknown, signal }) {
  let [step, timer, failures, faults, misses] = [null, 0, 0, 0, 0];
  const doubt = { hurry: () => step.abort() };
  signal?.addEventListener("abort", doubt.hurry);

  function allow(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(doubt.hurry, milliseconds);
  }

  function heard() {
    allow(SILENCE);
    misses = 0;
    if (doubts.delete(doubt)) showDoubts();
  }

  try {
    while (!signal?.aborted) {
      step = new AbortController();
      allow(SILENCE);
      try {
        const silence = aborted(step.signal).then(() => Promise.reject(new Error("The server is silent.")));
        return await Promise.race([attempt({ signal: step.signal, heard }), silence]);
      } catch (error) {
        // An outage is retried until it ends, but an internal error only a few times.
        const mayPass = error.code === "unavailable" || (isFault(error) && ++faults <= MAX_FAULT_RETRIES);
        if (isAnswer(error) && !mayPass) {
          throw Object.assign(error, { afterDoubt: failures > 0 });
        }
      }
      if (signal?.aborted) return;
      // One quick failure is usually mended before anyone could read about it.
      if (misses++ || step.signal.aborted) {
        doubt.text = unknown();
        doubts.add(doubt);
        showDoubts();
      }
      const pause = step.signal.aborted ? 0 : (PAUSES[failures] ?? PAUSES.at(-1));
      failures++;
      step = new AbortController();
      allow(pause);
      await aborted(step.signal);
    }
  } finally {
    clearTimeout(timer);
    if (doubts.delete(doubt)) showDoubts();
  }
}

// Gives the answer's JSON, if it has any.
export function write(path, { key = newKey(), signal, onDoubt, ...options }) {
  async function attempt({ signal }) {
    const response = await request(path, { ...options, signal, headers: { "Idempotency-Key": key } });
    return response.status === 204 ? null : response.json();
  }
  function unknown() {
    onDoubt?.();
    return t("unknown_request");
  }
  return insist(attempt, { unknown, signal });
}

export function explain(error) {
  if ([401, 403].includes(error.status)) return t("signed_out");
  return isFault(error) ? t("unknown_fault") : error.message || t("refused");
}
