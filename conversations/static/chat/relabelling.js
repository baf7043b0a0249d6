// Changes the page's labels to another language. It is loaded only when a customer writes one that the page is not in.
import { SILENCE } from "./api.js";
import { config, t } from "./config.js";
import { byId, directionOf } from "./dom.js";
import { loadHistory } from "./history.js";

const ATTRIBUTES = ["aria-label", "placeholder", "title"];
// What people and the model wrote may happen to read like a label. A card stays in the language of its summary.
const NOT_LABELS = "h1, .question > div, .markdown, .card, .ending, .data-cards, #history-list, .account > span, script";
const MARKS = /[\u2066-\u2069]/g;

async function textsIn(language) {
  const address = `${config.cardScript.split(".cards.js")[0]}.texts.json?lang=${encodeURIComponent(language)}`;
  return (await fetch(address, { signal: AbortSignal.timeout(SILENCE) })).json();
}

export async function relabel(language) {
  const from = t("lang");
  const [before, after] = await Promise.all([from, language].map(textsIn));
  if (t("lang") !== from) return t("lang") === language || relabel(language);
  const translations = new Map(Object.entries(before.labels).map(([name, text]) => [text, after.labels[name]]));
  for (const node of document.querySelectorAll("title, body *")) {
    if (!node.closest(NOT_LABELS)) translate(node, translations);
  }
  // A suggestion is sent as the customer's message, so it has no marks of direction.
  const [suggested, suggestion] = [before, after].map(({ labels }) => labels.suggestion.replace(MARKS, ""));
  for (const chip of document.querySelectorAll(".chip")) {
    if (![suggested, suggestion].includes(chip.textContent.replace(MARKS, ""))) continue;
    Object.assign(chip, { textContent: suggestion, dir: directionOf(suggestion) });
  }
  Object.assign(config, after.config);
  Object.assign(document.documentElement, { lang: t("lang"), dir: t("dir") });
  const box = byId("message");
  if (!box.value) box.dir = t("dir");
  loadHistory();
}

function translate(node, translations) {
  for (const name of ATTRIBUTES) {
    const text = translations.get(node.getAttribute(name));
    if (text) node.setAttribute(name, text);
  }
  for (const child of node.childNodes) {
    const words = child instanceof Text && child.data.trim();
    const text = words && translations.get(words);
    if (text) child.data = child.data.replace(words, () => text);
  }
}
