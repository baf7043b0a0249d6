// Requests to the server: credentials, refusals, pages of results and event streams.
import { t } from "./config.js";
import { identity } from "./identity.js";
import { createParser } from "./vendor/eventsource-parser-4.1.5/parse.js";

// A stream has a heartbeat every 10 s, so a longer silence is a connection that died unnoticed.
export const SILENCE = 12_500;

// "in 12 minutes", rounded up, so that trying again then works.
function inWords(seconds) {
  const [unit, length] = seconds > 7200 ? ["hour", 3600] : seconds > 90 ? ["minute", 60] : ["second", 1];
  return new Intl.RelativeTimeFormat(t("lang")).format(Math.ceil(seconds / length), unit);
}

export class Refused extends Error {
  constructor({ status, headers }, problem) {
    const reason = t(`error_${problem.code}`) ?? problem.detail;
    const wait = status === 429 && Number(headers.get("Retry-After"));
    super(reason && wait ? `${reason} ${t("try_later", { time: inWords(wait) })}` : reason);
    Object.assign(this, { status, code: problem.code });
  }
}

async function send(path, { body, headers, ...options }) {
  const credentials = await identity.headers(body);
  if (credentials instanceof Response) return { response: credentials };
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "Content-Type": "application/json", "Accept-Language": t("lang"), ...credentials, ...headers },
    ...options,
  });
  return { response, credentials };
}

export async function request(path, options = {}) {
  let { response, credentials } = await send(path, options);
  if (response.status === 401 && (await identity.renew(credentials))) ({ response } = await send(path, options));
  if (!response.ok) throw new Refused(response, await response.json().catch(() => ({})));
  return response;
}

// Only the path of a `next` link is used, since a proxy may have changed its origin.
export async function readPage(link) {
  const { pathname, search } = new URL(link, location);
  return (await request(pathname + search, { signal: AbortSignal.timeout(SILENCE) })).json();
}

// Returns a function that gives the module at `address`, which is loaded when it is first wanted.
export function onDemand(address) {
  let loading;
  // A browser remembers that an address failed, so each attempt has its own.
  const load = (failures) =>
    import(`${address}${address.includes("?") ? "&" : "?"}try=${failures}`).catch(async () => {
      await new Promise((resolve) => setTimeout(resolve, Math.min(failures + 1, 30) * 1000));
      return load(failures + 1);
    });
  return () => (loading ??= load(0));
}

// `onLife` is called for each event and each heartbeat.
export async function* readEvents(response, onLife) {
  const events = [];
  const parser = createParser({ onEvent: (event) => events.push(event), onComment: onLife });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const piece = await reader.read();
    if (piece.done) return;
    parser.feed(piece.value);
    if (events.length) onLife();
    for (const { id, event, data } of events.splice(0)) yield { id, type: event, data: JSON.parse(data) };
  }
}
