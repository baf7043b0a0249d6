// Requests to the server: credentials, refusals, pages of results and event streams.
import { t } from "./config.js";
import { identity } from "./identity.js";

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
    headers: { "Content-Type": "application/json", ...credentials, ...headers },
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

// Reads only what our own server writes: frames that end in a blank line, with one line for each field.
// `onLife` is called for each event and each heartbeat.
export async function* readEvents(response, onLife) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const piece = await reader.read();
    if (piece.done) return;
    const frames = (unfinished + piece.value).split("\n\n");
    unfinished = frames.pop();
    for (const frame of frames) {
      const { id, event, data } = Object.fromEntries(frame.split("\n").map((line) => line.split(/: (.*)/s)));
      if (data || frame.startsWith(":")) onLife();
      if (data) yield { id, type: event, data: JSON.parse(data) };
    }
  }
}
