// While nothing is kept and the chat is not in use, there is nothing to clear and no reason to ask the token URL.
function check() {
  follow();
  if (source !== fetchToken || panel || keptUser() || read(PERSON).guest) ask();
}

addEventListener("focus", check);
addEventListener("visibilitychange", () => document.hidden || check());

window.Chatsite = {
  open: () => show(true),
  close: () => show(false),
  identify(next) {
    next ||= "";
    catchUp();
    // Repeating a stale token is no news, and neither is one that was written into a revisited page.
    if (next.call || next !== source) isStale = !next.call && isRevisit && document.readyState !== "complete";
    use(next);
  },
  signOut() {
    reset({});
    panel?.forget();
    use("");
  },
};

if (dataset.tokenUrl) source = fetchToken;
// A tag with no token means a visitor, if that is how the site named its customer.
else if ("token" in dataset || read(PERSON).byTag) {
  source = dataset.token ?? "";
  isStale = isRevisit || (visit.deliveryType === "cache" && !visit.transferSize);
  // The page may only be a static one. This tab remembers that there was a conversation, but not which or whose.
  const { conversationId, active } = read(PLACE);
  if (!source && !isStale && seen && conversationId) write(SPARE, { resume: true, active }, TAB);
}
check();

const mount = () => document.body.append(host);
document.body ? mount() : addEventListener("DOMContentLoaded", mount);
