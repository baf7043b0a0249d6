// Keeps the frame in step with who is signed in. A frame serves one person, and is replaced when that changes.
// A slow token URL holds a message back for this long at most. A confirmation or a renewal waits for its answer.
const RECHECK_WAIT = 3000;
const JUST_SENT = 20_000;

// Whom the frame was started for.
let shown;
// What the next frame takes over: the text in the message box, a message on its way, and whether to say why.
let handover = {};

function follow(isLapse) {
  const now = whoIsHere();
  if (shown && (shown.user !== now.user || shown.guest !== now.guest)) {
    const isSignedOut = !now.user && !!(shown.user || !now.guest);
    // What one person typed is not left for the next, unless they are plainly still at the keyboard.
    const isSending = handover.unsent?.message && Date.now() - handover.unsent.since < JUST_SENT;
    const keepsText = isLapse || isSending || !(isSignedOut || shown.user || shown.email);
    handover = { ...(keepsText && handover), isSignedOut };
    load();
  } else if (!frame && host.isConnected && (isOpen || now.former || placeOf(keptUser()).active)) load();
}

function savePlace(changes) {
  const place = { ...placeOf(shown.user), ...changes, user: "" };
  write(placeKey(shown.user), { ...place, user: Object.values(place).some(Boolean) && shown.user });
}

async function answer(sender, { recheck, isPatient }) {
  if (!shown) {
    failAfter(START_WAIT);
    setPhase("heard");
    await (asking ?? (token === undefined && !hasFailed && askSource()));
  } else if (recheck) {
    const patience = new Promise((resolve) => setTimeout(resolve, isPatient ? TOKEN_WAIT : RECHECK_WAIT));
    await Promise.race([askSource(), patience]);
  }
  follow();
  if (sender !== frame.contentWindow) return;
  shown = whoIsHere();
  sender.postMessage({ ...shown, state: placeOf(shown.user), handover }, site);
  handover.isSignedOut = false;
}

const handlers = {
  token: (data, sender) => answer(sender, data),
  ready: () => setPhase("ready"),
  close: () => show(false),
  place: ({ changes }) => savePlace(changes),
  draft: ({ text }) => (handover.draft = text),
  guest({ changes }) {
    update(PERSON, changes);
    shown = whoIsHere();
  },
  forget({ isLapse }) {
    write(placeKey(""), {});
    update(PERSON, { guest: "", email: "", code: "" });
    follow(isLapse);
  },
  carried({ guest }) {
    if (read(PERSON).former?.guest === guest) return update(PERSON, { former: "" });
    if (read(PERSON).guest === guest) handlers.forget({});
  },
  replied({ id }) {
    latestReply = Math.max(latestReply ?? 0, id);
    draw();
  },
};

addEventListener("message", ({ source: sender, origin, data }) => {
  if (origin !== site || sender !== frame?.contentWindow) return;
  if (data.type === "place" && "unsent" in data.changes) handover.unsent = data.changes.unsent;
  // A frame that has been overtaken by another tab's news is replaced before it can act.
  follow();
  if (sender === frame.contentWindow) handlers[data.type]?.(data, sender);
});

// While nothing is kept and the chat is not in use, there is nothing to clear and no reason to ask the shop.
function recheck() {
  follow();
  if (source !== fetchToken || frame || Object.keys(read(PERSON)).length) askSource();
}

addEventListener("storage", () => (seenUser === keptUser() ? follow() : recheck()));
addEventListener("pageshow", ({ persisted }) => persisted && recheck());
addEventListener("focus", recheck);
document.addEventListener("resume", recheck);
document.addEventListener("visibilitychange", () => document.hidden || recheck());

window.Chatsite = {
  open: () => show(true),
  close: () => show(false),
  identify(next) {
    next ||= "";
    noticeOtherTabs();
    // Repeating an outdated token is no news, and neither is one that was written into a revisited page.
    if (typeof next === "function") isOutdated = false;
    else if (next !== source) isOutdated = isRevisited && document.readyState !== "complete";
    byTag = false;
    useSource(next);
  },
  signOut() {
    clearStorage();
    handover = {};
    useSource("");
  },
};

if (script.dataset.tokenUrl) source = fetchToken;
// A tag with no token means a visitor, except on a site that names its customers by script.
else if ("token" in script.dataset || read(PERSON).byTag) [source, isOutdated] = [script.dataset.token ?? "", isCached];
recheck();

function start() {
  document.body.append(host);
  draw();
  follow();
}

if (document.body) start();
else addEventListener("DOMContentLoaded", start);
