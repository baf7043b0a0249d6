// How a request has ended, in the customer's language. Staff's message and the customer's own words stay plain text.
import { t } from "./config.js";
import { element } from "./dom.js";
import { directed } from "./thread.js";

const line = (text, className = "") => directed(element("p", { className }, text));

export function outcomeOf({ state, action, message }) {
  const outcome = line(t(`outcome_${state}_${action}`) ?? t(`outcome_${state}`));
  return message ? [outcome, " ", line(t("staff_message"), "quiet"), " ", line(message, "staff-message")] : [outcome];
}

export function endingNotice(ending) {
  const { state, action, orderNumber: order, about } = ending;
  const name = order ? (t(`request_${action}`, { order }) ?? t("request_other", { order })) : t("request_without_order");
  const subject = about ? [line(about, "quiet"), " "] : [];
  return element("li", { className: `ending ${state}` }, line(name, "name"), " ", ...subject, ...outcomeOf(ending));
}
