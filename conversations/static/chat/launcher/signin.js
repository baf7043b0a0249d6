// Who is signed in to the shop. The storage holds the latest news from any tab, and a page's token counts only
// while it agrees with that.
const TOKEN_WAIT = 10_000;

// A page that comes back from the browser's cache tells who was signed in when it was made.
const [arrival] = performance.getEntriesByType("navigation");
const isRevisited = !arrival?.transferSize && (arrival?.type === "back_forward" || document.wasDiscarded);
const isCached = isRevisited || (arrival?.deliveryType === "cache" && !arrival.transferSize);

// `source` is a token, an empty string for a visitor, or a function that gives either.
let source, token, asking, hasFailed;
let byTag = true;
let seenUser = keptUser();
// Set when this page's news is older than the storage's. It may then agree, but not sign anyone in or out.
let isOutdated = false;

function claimsOf(token) {
  try {
    return JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))) ?? {};
  } catch {
    return {};
  }
}

const userOf = (token) => `${claimsOf(token).sub ?? ""}`;

// A refusal, or a redirect to the sign-in page, means a visitor. An error or a page of HTML means nothing.
async function fetchToken() {
  const response = await fetch(script.dataset.tokenUrl, { cache: "no-store" });
  if ([401, 403].includes(response.status)) return "";
  const text = (await response.text()).trim();
  if (!response.ok || (text[0] === "<" && !response.redirected)) throw new Error();
  return text;
}

// It reads the storage instead of trusting events, which a sleeping or cached page misses.
function noticeOtherTabs() {
  if (seenUser !== keptUser()) isOutdated = true;
  seenUser = keptUser();
}

// The source has said who is signed in. Returns whether this is the first news of a sign-in that ran out.
function accept(next) {
  noticeOtherTabs();
  const user = userOf(next);
  const hadExpired = claimsOf(token).exp * 1000 < Date.now();
  token = next;
  if (user === seenUser) {
    isOutdated = false;
    if (user) update(PERSON, { byTag });
  } else if (!isOutdated) {
    // A guest who signs in keeps their token only until the chat has moved their conversations to the account.
    const former = user && !seenUser && guestAt(PLACE);
    clearStorage(user ? { user, byTag, former } : {});
    seenUser = user;
    return !user && hadExpired;
  }
}

function guestAt(key) {
  const { guest } = read(PERSON);
  return guest && { guest, conversationId: read(key).conversationId };
}

// Never rejects. A source that fails changes nothing that is kept.
function askSource() {
  if (typeof source !== "function") {
    if (source !== undefined) accept(source);
    return follow();
  }
  if (asking) return asking;
  const reply = new Promise((resolve, fail) => {
    setTimeout(fail, TOKEN_WAIT);
    Promise.resolve(source()).then((next) => resolve({ next }), fail);
  });
  const request = reply.catch(() => null).then((outcome) => {
    // The page may have given another source meanwhile.
    if (asking !== request) return asking;
    asking = undefined;
    hasFailed = !outcome;
    follow(outcome && accept(outcome.next));
  });
  return (asking = request);
}

function useSource(next) {
  source = next;
  asking = hasFailed = undefined;
  askSource();
}

// Whom the chat in this tab may act for.
function whoIsHere() {
  noticeOtherTabs();
  const { guest, email, code, former } = read(PERSON);
  if (seenUser && seenUser === userOf(token)) return { user: seenUser, token, former: former ?? guestAt(SPARE_PLACE) };
  return { user: "", guest, email, code, isUnsure: hasFailed || (isOutdated && !!seenUser) };
}
