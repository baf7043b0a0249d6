// Confirmation cards. Their words come from the server's data, never from the model.
import { element } from "./dom.js";
import { renderMarkdown } from "./markdown.js";
import { strings } from "./strings.js";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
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
    element("h2", {}, strings.cardTitles.pending),
    element("p", { dir: "auto" }, summary),
    element("div", { className: "choices" }, choice(strings.confirm, "button primary", true), choice(strings.decline, "button", false)),
    element("p", { className: "quiet" }, strings.confirmBy(clock.format(new Date(expiresAt)))),
  );
  if (status !== "pending") settle(approval, node);
  return node;
}

export function settle({ approvalId, status, text }, node = cardOf(approvalId)) {
  if (!node) return;
  const [title, summary] = node.children;
  node.className = `card ${status}`;
  title.textContent = strings.cardTitles[status];
  node.replaceChildren(title, summary, element("div", { className: "receipt markdown" }, renderMarkdown(text)));
}

export function lockCards(locked) {
  for (const button of document.querySelectorAll(".card button")) button.disabled = locked;
}
