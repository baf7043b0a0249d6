// Confirmation cards. Their words come from the server's data, never from the model.
import { formatTime, t } from "./config.js";
import { element } from "./dom.js";
import { renderMarkdown } from "./markdown.js";

const cardOf = (approvalId) => document.getElementById(`approval-${approvalId}`);

export function card(approval, onDecide) {
  const { approvalId, summary, expiresAt, status = "pending" } = approval;
  // A later run asks again about what is still undecided.
  if (cardOf(approvalId)) return null;
  const choice = (label, className, approve) =>
    element("button", { type: "button", className, onclick: () => onDecide(approvalId, approve) }, label);
  const node = element(
    "div",
    { id: `approval-${approvalId}`, className: "card pending", role: "group", ariaLabel: summary, tabIndex: -1 },
    element("h2", {}, t("card_pending")),
    element("p", { dir: "auto" }, summary),
    element("div", { className: "choices" }, choice(t("confirm"), "button primary", true), choice(t("decline"), "button", false)),
    element("p", { className: "quiet" }, t("confirm_by", { time: formatTime(expiresAt, { timeStyle: "short" }) })),
  );
  if (status !== "pending") settle(approval, node);
  return node;
}

export function settle({ approvalId, status, text }, node = cardOf(approvalId)) {
  if (!node) return;
  const [title, summary] = node.children;
  node.className = `card ${status}`;
  title.textContent = t(`card_${status}`);
  node.replaceChildren(title, summary, element("div", { className: "receipt markdown" }, renderMarkdown(text)));
}

export function lockCards(locked) {
  for (const button of document.querySelectorAll(".card button")) button.disabled = locked;
}
