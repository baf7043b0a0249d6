// The thumbs under an answer.
import { request } from "./api.js";
import { t } from "./config.js";
import { element, icon } from "./dom.js";

const THUMB = "M7 11v9H4v-9zM7 11l4-7a2 2 0 0 1 2.500 2.300L13 10h5.500a2 2 0 0 1 2 2.400l-1.200 6A2 2 0 0 1 17.300 20H7";

export function ratingButtons(runId, rating = "") {
  const show = () => buttons.forEach((button) => (button.ariaPressed = button.value === rating));
  async function rate(value) {
    const before = rating;
    rating = value === before ? "" : value;
    show();
    await request(`/api/runs/${runId}/rating`, rating ? { method: "PUT", body: { rating } } : { method: "DELETE" }).catch(() => {
      rating = before;
      show();
    });
  }
  const buttons = ["up", "down"].map((value) => {
    const label = t(`rate_${value}`);
    const properties = { type: "button", className: `small-button ${value}`, value, ariaLabel: label, title: label };
    return element("button", { ...properties, onclick: () => rate(value) }, icon(THUMB));
  });
  show();
  return element("div", { className: "rating" }, ...buttons);
}
