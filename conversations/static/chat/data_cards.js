// Order and product cards. What draws them is in data_cards/, and is loaded when the first one appears.
import { config } from "./config.js";
import { element } from "./dom.js";
import { arrange } from "./thread.js";

let [loading, failures] = [null, 0];

// A browser remembers that an address failed, so each attempt has its own.
async function load() {
  try {
    return await import(`${config.cardScript}&try=${failures}`);
  } catch {
    await new Promise((resolve) => setTimeout(resolve, Math.min(++failures, 30) * 1000));
    return load();
  }
}

// Their place is taken at once, so the answer's text need not wait for them.
export async function addDataCards(answer, cards, runId) {
  if (!answer.node.lastElementChild.matches(".data-cards")) answer.addBlock(element("div", { className: "data-cards" }));
  const group = answer.node.lastElementChild;
  (await (loading ??= load())).addToThread(group, cards, runId);
  arrange();
}
