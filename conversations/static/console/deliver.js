// Posts a form until the server says what became of it. A repeat carries the same key, so it is carried out once.
const TIMEOUT_MS = 30_000;
const LONGEST_PAUSE = 8_000;
const SERVER_ERRORS = 3;

// The keys of posts whose outcome was never learnt, by what they were meant to do.
const unsettled = new Map();

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const detailOf = async (response) => (await response.blob.text().then(JSON.parse).catch(() => null))?.detail;

async function post(url, body) {
  try {
    const response = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { status: response.status, redirected: response.redirected, blob: await response.blob() };
  } catch {
    return null;
  }
}

// Returns the response's text, or null if it was not carried out or that is not known. `say` is told which.
export async function deliver(url, body, meaning, say) {
  let wasInDoubt = unsettled.has(meaning);
  if (!wasInDoubt) unsettled.set(meaning, newKey());
  body.set("once", unsettled.get(meaning));
  say("");
  for (let pause = 1000, errors = 0; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    const response = await post(url, body);
    if (response?.redirected || response?.status === 403) {
      const outcome = wasInDoubt ? "It is not yet known whether this went through." : "This was not done.";
      say(`${outcome} You are signed out or not allowed to do it. Copy your text, then reload the page.`);
      return null;
    }
    if (response?.status < 500) {
      unsettled.delete(meaning);
      const isDone = response.status < 300;
      say(isDone ? "" : ((await detailOf(response)) ?? "The server refused this."));
      return isDone ? response.blob.text() : null;
    }
    wasInDoubt = true;
    if (response && ++errors === SERVER_ERRORS) {
      const cause = (await detailOf(response)) ?? "The server has a fault.";
      say(`${cause} It is not yet known whether this went through. Sending it again is safe.`);
      return null;
    }
    say("It is not yet known whether this went through. Finding out…");
    await new Promise((resume) => setTimeout(resume, pause));
  }
}
