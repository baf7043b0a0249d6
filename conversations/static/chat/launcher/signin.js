// Who is signed in to the shop. The storage holds the latest news from any tab, and a page's token counts only
// while it agrees with that.

// A page that comes back from the browser's cache tells who was signed in when it was made.
const [visit = {}] = performance.getEntriesByType("navigation");
const isRevisit = !visit.transferSize && (visit.type === "back_forward" || document.wasDiscarded);

// `source` is a token, an empty string for a visitor, or a function that gives either.
// `isStale` is set when this page's news is older than the storage's. It may then agree, but not sign anyone in or out.
let source, token, asking, failed, isStale;
let seen = keptUser();

function claims(token) {
  try {
    return { ...JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))) };
  } catch {
    return {};
  }
}

// A refusal, or a redirect to the sign-in page, means a visitor. An error or a page of HTML means nothing.
async function fetchToken() {
  const reply = await fetch(dataset.tokenUrl, { cache: "no-store" });
  const text = (await reply.text()).trim();
  if ([401, 403].includes(reply.status)) return "";
  if (!reply.ok || (text[0] === "<" && !reply.redirected)) throw Error();
  return text;
}

// It reads what other tabs have stored instead of trusting events, which a sleeping or cached page misses.
function catchUp() {
  isStale ||= seen !== keptUser();
  seen = keptUser();
}

// The source has said who is signed in. Returns whether this page is the first to hear of a change.
function accept(next) {
  catchUp();
  token = next;
  const user = `${claims(next).sub ?? ""}`;
  const byTag = !!dataset.token;
  const kept = read(PERSON);
  if (user === seen) {
    isStale = false;
    if (user) write(PERSON, { ...kept, byTag });
  } else if (!isStale) {
    // A guest who signs in keeps their token only until the chat has moved their conversations to the account.
    const former = !seen && kept.guest && { ...read(PLACE), guest: kept.guest };
    reset(user ? { user, byTag, former } : {});
    seen = user;
    return true;
  }
}

// Never rejects. A source that fails, or takes over 10 seconds, changes nothing that is kept.
function ask() {
  if (!source?.call) return follow(source !== undefined && accept(source));
  const request = (asking ??= new Promise((resolve, fail) => {
    setTimeout(fail, 1e4);
    Promise.all([source()]).then(resolve, fail);
  })
    .catch(() => {})
    .then((answer) => {
      // The page may have given another source meanwhile.
      if (asking !== request) return asking;
      asking = undefined;
      failed = !answer;
      follow(answer && accept(answer[0]));
    }));
  return request;
}

function use(next) {
  source = next;
  asking = failed = undefined;
  ask();
}
