// The button, and a note that can be closed, which stands in for the chat until that has started.
const lang = dataset.lang || document.documentElement.lang || navigator.language;
const label = labels[lang.toLowerCase()] ?? labels[lang.slice(0, 2)] ?? labels.en;

const host = document.createElement("chatsite-widget");
const root = host.attachShadow({ mode: "open" });
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);
root.adoptedStyleSheets = [sheet];

const add = (parent, tag, fields) => parent.appendChild(Object.assign(document.createElement(tag), fields));
// The button is hidden exactly while the chat is open.
const button = add(root, "button", { innerText: label, hidden: read(PLACE, TAB).open, onclick: () => show(true) });
const note = add(root, "div", { hidden: !button.hidden });
const status = add(note, "p", { role: "status", innerText: "…" });
const closer = add(note, "button", { innerText: close, onclick: () => show(false) });

let panel, loading;
// A browser may remember that an import failed, so each try has its own URL.
let tries = 0;

function show(open) {
  write(PLACE, { open }, TAB);
  button.hidden = open;
  note.hidden = !open;
  (open ? closer : button).focus();
  if (open) ask();
  panel ? panel.show() : follow();
}

function signIn() {
  catchUp();
  return { seen, token, asking, failed, isStale };
}

// The panel is loaded when the chat is open, when an answer may still come, or when a guest has signed in.
function follow(isNews) {
  if (panel) return panel.follow(isNews);
  if (button.hidden || read(PERSON).former || read(PLACE).active || read(SPARE, TAB).active) {
    loading ??= import(`${site}/widget/${tenant}.panel.js?try=${tries++}&lang=${lang}`).then(
      ({ start }) => (panel = start({ site, lang, note, show, read, write, claims, ask, check, signIn })),
      () => {
        loading = undefined;
        status.innerText = down;
        write(PLACE, {}, TAB);
      },
    );
  }
}
