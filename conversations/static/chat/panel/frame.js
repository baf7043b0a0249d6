// The frame. One that has not started is never shown: it may hold the browser's error page, which cannot be closed.
const START_WAIT = 20_000;

const [loadingText, downText, retryText, closeText] = wordings;

const root = note.parentNode;
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);
root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];

const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const button = root.querySelector("button");
const [status, closeButton] = note.children;
const retryButton = create("button", { textContent: retryText, onclick: () => show(true) });
closeButton.textContent = closeText;
closeButton.before(retryButton);
note.onkeydown = (event) => event.key === "Escape" && show(false);

const isOpen = () => button.hidden;

// `phase` is "loading", "heard" once the frame's script has spoken, then "ready" or "failed".
// `shown` is whom the frame was started for.
let frame, phase, shown, startTimer, latestReply;

function load() {
  frame?.remove();
  latestReply = shown = undefined;
  const src = `${site}/widget/${tenant}/?lang=${encodeURIComponent(lang)}`;
  // The chat speaks before its page has loaded, so a page that is silent by then is an error page.
  const onload = () => phase === "loading" && failAfter(1000);
  frame = root.appendChild(create("iframe", { src, title: button.textContent, onload }));
  failAfter(START_WAIT);
  setPhase("loading");
}

function failAfter(wait) {
  clearTimeout(startTimer);
  startTimer = setTimeout(() => phase !== "ready" && setPhase("failed"), wait);
}

function setPhase(next) {
  const hadFocus = note.contains(root.activeElement);
  phase = next;
  draw();
  if (hadFocus) focusPanel();
}

function draw() {
  const [isReady, isDown] = [phase === "ready", phase === "failed"];
  write(PLACE, { open: isOpen() && !isDown }, TAB);
  frame.hidden = !isOpen() || !isReady;
  note.hidden = !isOpen() || isReady;
  status.textContent = isDown ? downText : loadingText;
  retryButton.hidden = !isDown;
  const unread = shown && latestReply > (placeOf(shown.user).read ?? 0);
  if (unread && isOpen()) savePlace(shown.user, { read: latestReply });
  button.className = unread && !isOpen() ? "unread" : "";
}

function focusPanel() {
  if (isOpen()) (phase === "ready" ? frame : closeButton).focus();
}

function onToggle() {
  if (isOpen() && phase === "failed") load();
  draw();
  focusPanel();
}
