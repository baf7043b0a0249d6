// Order and product cards. What draws them is in data_cards/, and is loaded when the first one appears.
import { onDemand } from "./api.js";
import { config } from "./config.js";
import { element } from "./dom.js";
import { arrange } from "./thread.js";

// Each language has its own module.
const drawings = {};
const drawing = () => (drawings[config.cardScript] ??= onDemand(config.cardScript))();

// Their place is taken at once, so the answer's text need not wait for them.
export async function addDataCards(answer, cards, runId) {
  if (!answer.node.lastElementChild.matches(".data-cards")) answer.addBlock(element("div", { className: "data-cards" }));
  const group = answer.node.lastElementChild;
  (await drawing()).addToThread(group, cards, runId);
  arrange();
}
