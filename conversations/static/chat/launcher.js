// Runs on the shop's page. It keeps the chat's state there, since a frame's own storage may be blocked.
((config) => {
  const script = document.currentScript;
  const site = new URL(script.src).origin;
  if (window.Chatsite || ![site, ...config.origins].includes(location.origin)) return;

  // Who is chatting is kept apart from their place, so that a tab's routine save cannot undo another tab's sign-out.
  const [personKey, placeKey] = [`chatsite:${config.tenant}`, `chatsite:${config.tenant}:place`];
  const read = (key, area = "localStorage") => {
    try { return JSON.parse(window[area][key]); } catch { return {}; }
  };
  const write = (key, value, area = "localStorage") => {
    // Where storage is blocked, it lasts for this page.
    try { window[area][key] = JSON.stringify(value); } catch {}
  };
  const keptUser = () => read(personKey).user ?? "";
  const place = () => (read(placeKey).user === keptUser() ? read(placeKey) : {});
  const userOf = (token) => {
    try { return `${JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub}`; } catch { return ""; }
  };
  const fetchToken = async () => {
    const text = (await (await fetch(script.dataset.tokenUrl, { cache: "no-store" })).text()).trim();
    return userOf(text) && text;
  };
  const lang = script.dataset.lang || document.documentElement.lang || navigator.language;
  let source = script.dataset.tokenUrl ? fetchToken : script.dataset.token;
  let frame, user, required, latestReply;

  const host = document.createElement("chatsite-widget");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`:host{all:initial!important}
button,iframe{position:fixed;right:20px;bottom:20px;z-index:2147483000;border:0;box-shadow:0 6px 32px #0004}
button{padding:0 22px;height:52px;border-radius:26px;background:${config.colour};color:${config.textColour};font:600 16px system-ui,sans-serif;cursor:pointer}
button:focus-visible{outline:3px solid ${config.colour};outline-offset:3px}
.unread::after{content:"";position:absolute;top:-2px;right:-2px;width:14px;height:14px;border:2px solid #fff;border-radius:50%;background:#d92d20}
iframe{width:400px;height:min(680px,100dvh - 40px);border-radius:16px;background:Canvas;color-scheme:light dark}
@media(max-width:480px),(max-height:480px){iframe{inset:0;width:100%;height:100dvh;border-radius:0}}`);
  root.adoptedStyleSheets = [sheet];
  const button = root.appendChild(document.createElement("button"));
  button.textContent = config.labels[lang.toLowerCase()] ?? config.labels[lang.slice(0, 2)] ?? config.labels.en;
  button.onclick = () => show(true);

  function load() {
    frame?.remove();
    latestReply = undefined;
    const src = `${site}/widget/${config.tenant}/?lang=${encodeURIComponent(lang)}`;
    frame = Object.assign(document.createElement("iframe"), { src, title: button.textContent, hidden: !button.hidden });
    root.append(frame);
  }

  function show(open) {
    write(placeKey, { open }, "sessionStorage");
    button.hidden = open;
    markReplies();
    if (frame) frame.hidden = !open;
    else if (open) load();
    (open ? frame : button).focus();
  }

  function markReplies() {
    const unread = latestReply > (place().read ?? 0);
    if (unread && button.hidden) save({ read: latestReply });
    button.className = unread && !button.hidden ? "unread" : "";
  }

  // A visitor who has said nothing replaces no one: the page may only have failed to get its token.
  function save(changes) {
    if ("guest" in changes) write(personKey, { ...changes, user });
    else if (user === keptUser()) write(placeKey, { ...place(), ...changes, user });
  }

  // What was kept for one person is never given to another.
  function stateOf(token) {
    user = userOf(token);
    if (user && user !== keptUser()) write(personKey, { user });
    return user === keptUser() ? { ...place(), ...read(personKey) } : {};
  }

  function identify(next) {
    [source, required] = [next, undefined];
    if (typeof next !== "function" && user === userOf(next)) return;
    if (typeof next === "string") stateOf(next);
    if (frame) load();
  }

  function signOut() {
    source = user = undefined;
    write(personKey, {});
    write(placeKey, {});
    if (frame) load();
  }

  addEventListener("message", async ({ source: sender, origin, data }) => {
    if (origin !== site || sender !== frame?.contentWindow) return;
    if (data.type === "close") show(false);
    else if (data.type === "save") save(data.changes);
    else if (data.type === "replied") {
      latestReply = Math.max(latestReply ?? 0, data.id);
      markReplies();
    } else if (data.type === "token") {
      // The chat cannot start, or even be closed, until it has an answer.
      let token = await new Promise((resolve, fail) => {
        setTimeout(fail, 10_000);
        Promise.resolve(typeof source === "function" ? source() : source).then(resolve, fail);
      }).catch(() => "");
      if ((required ?? userOf(token)) !== userOf(token)) token = "";
      sender.postMessage({ token, state: stateOf(token), user }, site);
    }
  });
  // Someone signed out or in, in another tab. This page's token counts only if it is that person's.
  addEventListener("storage", (event) => {
    if (event.key !== personKey) return;
    required = keptUser();
    if (frame) load();
  });

  window.Chatsite = { open: () => show(true), close: () => show(false), identify, signOut };
  if (source && typeof source === "string") stateOf(source);
  const start = () => {
    document.body.append(host);
    button.hidden = !!read(placeKey, "sessionStorage").open;
    if (button.hidden || place().active) load();
  };
  document.body ? start() : addEventListener("DOMContentLoaded", start);
})(CONFIG);
