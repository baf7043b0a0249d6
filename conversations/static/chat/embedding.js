// The parts that only the widget has: closing it, a guest's account, and notices about signing in or out.
import { config, t } from "./config.js";
import { byId, element, isComposing } from "./dom.js";
import { identity } from "./identity.js";
import { link, show } from "./prompts.js";
import { offerVerification } from "./verify.js";

const box = byId("message");

// What was typed, or on its way, in the frame that this one replaced.
function keptText() {
  const { unsent, draft } = identity.handover;
  return [...new Set([unsent?.message, draft?.trim()])].filter(Boolean).join("\n");
}

function showAccount() {
  byId("account").hidden = !identity.person.email;
  byId("account-name").textContent = identity.person.email;
}

function showNews() {
  const { isSignedOut } = identity.handover;
  const { isUnsure } = identity.person;
  const news = [isSignedOut ? t("session_ended") : isUnsure && t("sign_in_unknown"), keptText() && t("message_kept")].filter(Boolean);
  const parts = news.length ? [element("p", {}, news.join(" "))] : [];
  if (isUnsure && !isSignedOut) parts.push(link(t("retry"), () => identity.ask({ recheck: true })));
  show("sign-in-news", ...parts);
  document.body.classList.toggle("unsure", !!isUnsure);
}

// The shop's page holds a copy of what is typed, for the frame that may replace this one.
function keepDraft(composer) {
  const tell = () => identity.tell("draft", { text: box.value });
  box.addEventListener("input", tell);
  byId("composer").addEventListener("submit", () => {
    identity.handover = {};
    tell();
  });
  if (!keptText()) return;
  document.body.classList.add("has-draft"); // First, since a hidden box cannot be sized to its text.
  composer.restore(keptText());
  tell();
}

export function startWidget({ composer, onVerified }) {
  if (identity.isKnown && identity.state.conversationId) history.replaceState(null, "", `#${identity.state.conversationId}`);
  document.body.inert = config.embedding.isPreview;
  document.body.classList.toggle("locked-out", !identity.mayChat && !config.embedding.isPreview);
  // Someone who may not chat sees the message box only if it holds their text, and Enter must leave it there.
  addEventListener("keydown", (event) => !identity.mayChat && event.key === "Enter" && event.stopPropagation(), true);
  byId("close").addEventListener("click", () => identity.tell("close"));
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented && !isComposing(event)) identity.tell("close");
  });
  addEventListener("focus", () => document.activeElement === document.body && composer.focus());
  byId("forget").addEventListener("click", () => identity.tell("forget"));
  identity.addEventListener("change", showNews);
  identity.addEventListener("verified", () => {
    showAccount();
    onVerified(`${t("verified", { email: identity.person.email })} ${t("account_orders")}`);
  });
  showAccount();
  showNews();
  keepDraft(composer);
  offerVerification();
  identity.tell("ready");
}
