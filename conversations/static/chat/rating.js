// The thumbs under an answer.
import { t } from "./config.js";
import { explain, write } from "./delivery.js";
import { element, icon } from "./dom.js";

const THUMB = "M7 11v9H4v-9zM7 11l4-7a2 2 0 0 1 2.500 2.300L13 10h5.500a2 2 0 0 1 2 2.400l-1.200 6A2 2 0 0 1 17.300 20H7";

export function ratingButtons(runId, rating = "") {
  const show = () => buttons.forEach((button) => (button.ariaPressed = button.value === rating));
  const fault = element("p", { className: "quiet", role: "alert", hidden: true });
  // Each change waits for the one before it, so that a repeated request cannot undo a later one.
  let [stored, queue] = [rating, Promise.resolve()];

  async function store(wanted) {
    try {
      await write(`/api/runs/${runId}/rating`, wanted ? { method: "PUT", body: { rating: wanted } } : { method: "DELETE" });
      [stored, fault.hidden] = [wanted, true];
    } catch (error) {
      [rating, fault.hidden, fault.textContent] = [stored, false, explain(error)];
      show();
    }
  }

  function rate(event) {
    if (event.detail > 1) return;
    const wanted = (rating = event.currentTarget.value === rating ? "" : event.currentTarget.value);
    show();
    queue = queue.then(() => store(wanted));
  }

  const buttons = ["up", "down"].map((value) => {
    const label = t(`rate_${value}`);
    const properties = { type: "button", className: `small-button ${value}`, value, ariaLabel: label, title: label };
    return element("button", { ...properties, onclick: rate }, icon(THUMB));
  });
  show();
  return element("div", { className: "rating" }, ...buttons, fault);
}
