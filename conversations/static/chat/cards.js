// Confirmation cards. Their words come from the server's data, never from the model.
import { formatTime, t } from "./config.js";
import { byId, directionOf, element } from "./dom.js";
import { outcomeOf } from "./endings.js";
import { renderMarkdown } from "./markdown.js";
import { directed } from "./thread.js";

export const cardOf = (approvalId) => byId(`approval-${approvalId}`);
export const hasOpenCard = () => !!document.querySelector(".card:is(.pending, .deciding)");

let locked = false;

export function card(approval, onDecide) {
  const { approvalId, summary, expiresAt } = approval;
  const [sentence = "", ...terms] = summary.split("\n").filter(Boolean);
  const choice = (label, className, approve) =>
    element("button", { type: "button", className, disabled: locked, onclick: () => onDecide(approvalId, approve) }, label);
  const words = element("p", {}, sentence, ...terms.flatMap((line) => [" ", element("strong", { className: "terms" }, line)]));
  const node = element(
    "div",
    { id: `approval-${approvalId}`, className: "card pending", role: "group", ariaLabel: summary, tabIndex: -1 },
    element("h2", {}, t("card_pending")),
    // A summary begins with the tool's own words, which the items' names may outnumber.
    directed(words, directionOf(summary.match(/\p{L}/u)?.[0] ?? "")),
  );
  node.offer = () => [
    element("div", { className: "choices" }, choice(t("confirm"), "button primary", true), choice(t("decline"), "button", false)),
    element("p", { className: "quiet", dir: "auto" }, t("confirm_by", { time: formatTime(expiresAt, { timeStyle: "short" }) }), " ", t("card_warning")),
  ];
  node.append(...node.offer());
  settle({ status: "pending", ...approval }, node);
  return node;
}

// Beside the server's statuses there is `deciding`: a decision has been sent, and its outcome is not known yet.
export function settle({ approvalId, status, reason, text, ending }, node = cardOf(approvalId)) {
  if (ending) return showEnding(ending, node);
  if (!node || node.classList.contains(status) || node.matches(".ended")) return;
  // A closed card never opens again, whatever a slow response says.
  if (["pending", "deciding"].includes(status) && !node.matches(".pending, .deciding")) return;
  const [title, summary] = node.children;
  node.className = `card ${status}`;
  title.textContent = t(reason ? "card_closed" : `card_${status}`);
  if (status === "pending") return node.replaceChildren(title, summary, ...node.offer());
  const outcome = t(`outcome_${reason || status}`) ?? text;
  node.replaceChildren(title, summary, directed(element("div", { className: "receipt markdown" }, renderMarkdown(outcome))));
}

// The end of the request that a card led to is final, so no receipt that comes later replaces it.
export function showEnding(ending, node = cardOf(ending.approvalId)) {
  if (!node || node.matches(".ended")) return;
  const [title, summary] = node.children;
  node.className = `card ended ${ending.state}`;
  title.textContent = t(`card_${ending.state}`);
  node.replaceChildren(title, summary, element("div", { className: "receipt" }, ...outcomeOf(ending)));
}

export function lockCards(lock) {
  locked = lock;
  for (const button of document.querySelectorAll(".card button")) button.disabled = lock;
}
