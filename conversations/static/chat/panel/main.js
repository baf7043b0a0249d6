// Keeps the frame in step with who is signed in. A frame serves one person, and is replaced when that changes.
// A slow token URL holds a message back for this long at most. A confirmation or a renewal waits for its answer.
const RECHECK_WAIT = 3000;
const JUST_SENT = 20_000;

// What the next frame takes over: the text in the message box, a message on its way, and whether to say why.
let handover = {};
// The page's token when the frame was last found to be in step.
let lastToken;

// `isNews` says that this page was the first to hear of the change.
function follow(isNews) {
  const isLapse = isNews && claims(lastToken).exp * 1000 < Date.now();
  replaceIfOvertaken(isLapse && !whoIsHere().user);
}

function replaceIfOvertaken(isLapse) {
  const now = whoIsHere();
  lastToken = now.token;
  if (!shown || (shown.user === now.user && shown.guest === now.guest)) return;
  const isSignedOut = !now.user && !!(shown.user || !now.guest);
  // What one person typed is not left for the next, unless they are plainly still at the keyboard.
  const isSending = handover.unsent?.message && Date.now() - handover.unsent.since < JUST_SENT;
  const keepsText = isLapse || isSending || !(isSignedOut || shown.user || shown.email);
  handover = { ...(keepsText && handover), isSignedOut };
  load();
}

async function answer(sender, { recheck, isPatient }) {
  if (!shown) {
    failAfter(START_WAIT);
    setPhase("heard");
    const { asking, token, failed } = signIn();
    await (asking ?? (token === undefined && !failed && ask()));
  } else if (recheck) {
    const timeLimit = new Promise((resolve) => isPatient || setTimeout(resolve, RECHECK_WAIT));
    await Promise.race([ask(), timeLimit]);
  }
  follow();
  if (sender !== frame.contentWindow) return;
  shown = whoIsHere();
  const resume = shown.user && read(SPARE, TAB).resume;
  sender.postMessage({ ...shown, state: placeOf(shown.user), handover, resume }, site);
  handover.isSignedOut = false;
}

const handlers = {
  token: (data, sender) => answer(sender, data),
  ready: () => setPhase("ready"),
  close: () => show(false),
  place: ({ changes }) => savePlace(shown.user, changes),
  resumed: () => write(SPARE, {}, TAB),
  draft: ({ text }) => (handover.draft = text),
  guest({ changes }) {
    updatePerson(changes);
    shown = whoIsHere();
  },
  forget({ isLapse }) {
    write(placeKey(""), {});
    updatePerson({ guest: undefined, email: undefined, code: undefined });
    replaceIfOvertaken(isLapse);
  },
  carried({ guest }) {
    if (read(PERSON).former?.guest === guest) return updatePerson({ former: undefined });
    if (read(PERSON).guest === guest) handlers.forget({});
  },
  replied({ id }) {
    latestReply = Math.max(latestReply ?? 0, id);
    draw();
  },
};

addEventListener("message", ({ source: sender, origin, data }) => {
  if (origin !== site || sender !== frame.contentWindow) return;
  if (data.type === "place" && "unsent" in data.changes) handover.unsent = data.changes.unsent;
  // A frame that has been overtaken by another tab's news is replaced before it can act.
  follow();
  if (sender === frame.contentWindow) handlers[data.type]?.(data, sender);
});

// The shop is asked again when another tab has another customer, and when this page may have missed that.
addEventListener("storage", ({ key }) => {
  if (key === PERSON && shown?.user !== signIn().seen) check();
  else follow();
});
addEventListener("pageshow", ({ persisted }) => persisted && check());
document.addEventListener("resume", check);

load();
return { follow, show: onToggle, forget: () => (handover = {}) };
