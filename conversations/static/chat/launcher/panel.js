// The button, the frame, and the note that stands in for the frame until the chat in it has started.
// A frame that has not started is never shown: it may hold the browser's error page, which cannot be closed.
const START_WAIT = 20_000;

const lang = script.dataset.lang || document.documentElement.lang || navigator.language;
const texts = config.texts[lang.toLowerCase()] ?? config.texts[lang.slice(0, 2)] ?? config.texts.en;

const host = document.createElement("chatsite-widget");
const root = host.attachShadow({ mode: "open" });
const sheet = new CSSStyleSheet();
sheet.replaceSync(`:host{all:initial!important}
:host>*{position:fixed;right:20px;bottom:20px;z-index:2147483000;border:0;box-shadow:0 6px 32px #0004;font:16px/1.4 system-ui,sans-serif;color-scheme:light dark}
button{padding:0 22px;min-height:44px;border:0;border-radius:26px;background:${config.colour};color:${config.textColour};font:600 16px system-ui,sans-serif;cursor:pointer}
:host>button{height:52px;font-weight:600}
button:focus-visible{outline:3px solid ${config.colour};outline-offset:3px}
.unread::after{content:"";position:absolute;top:-2px;right:-2px;width:14px;height:14px;border:2px solid #fff;border-radius:50%;background:#d92d20}
div{box-sizing:border-box;width:min(400px,100vw - 40px);padding:16px 16px 8px;border-radius:16px;background:Canvas;color:CanvasText;text-align:end}
p{margin:0 0 12px;text-align:start}
div button{margin:0 0 8px 8px}
div button:last-child{background:#8883;color:inherit}
iframe{width:400px;height:min(680px,100dvh - 40px);border-radius:16px;background:Canvas}
iframe[hidden]{display:block;visibility:hidden}
@media(max-width:480px),(max-height:480px){:host>iframe{inset:0;width:100%;height:100dvh;border-radius:0}}`);
root.adoptedStyleSheets = [sheet];

const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
const button = add(root, "button", { textContent: texts.launcher, onclick: () => show(true) });
const note = add(root, "div", { onkeydown: (event) => event.key === "Escape" && show(false) });
const noteText = add(note, "p", { role: "status" });
const retryButton = add(note, "button", { textContent: texts.retry, onclick: () => show(true) });
const closeButton = add(note, "button", { textContent: texts.close, onclick: () => show(false) });

// `phase` is "loading", "heard" once the frame's script has spoken, then "ready" or "failed".
let frame, phase, startTimer, latestReply;
let isOpen = !!read(PLACE, TAB).open;

function load() {
  frame?.remove();
  latestReply = shown = undefined;
  const src = `${site}/widget/${config.tenant}/?lang=${encodeURIComponent(lang)}`;
  // The chat speaks before its page has loaded, so a page that is silent by then is an error page.
  const onload = () => phase === "loading" && failAfter(1000);
  frame = add(root, "iframe", { src, title: texts.launcher, onload });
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
  write(PLACE, { open: isOpen && !isDown }, TAB);
  button.hidden = isOpen;
  if (frame) frame.hidden = !isOpen || !isReady;
  note.hidden = !isOpen || isReady;
  noteText.textContent = isDown ? texts.chat_down : texts.loading;
  retryButton.hidden = !isDown;
  const unread = shown && latestReply > (placeOf(shown.user).read ?? 0);
  if (unread && isOpen) savePlace({ read: latestReply });
  button.className = unread && !isOpen ? "unread" : "";
}

function focusPanel() {
  if (!isOpen) button.focus();
  else (phase === "ready" ? frame : closeButton).focus();
}

function show(open) {
  isOpen = open;
  if (open) askSource();
  if (open && (!frame || phase === "failed")) load();
  draw();
  focusPanel();
}
