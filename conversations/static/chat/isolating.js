// Isolates what runs against a text's direction. It is loaded only once a right-to-left letter appears.
// Otherwise `2024-0012` is shown as `0012-2024` after an Arabic word, and a name turns the figures beside it round.
// chatsite/lib/direction.py follows the same rules.
import { RIGHT_TO_LEFT, element } from "./dom.js";

const LETTERS = RIGHT_TO_LEFT.source.slice(1, -1);
const PHRASE = new RegExp(`([${LETTERS}](?:[${LETTERS}0-9 .,/%-]*[${LETTERS}])?)`, "g");
// Plain numbers and whatever follows a Latin letter are in order already, and are only passed over.
const CODES = /https?:\/\/[!-~]*[\w/]|[#+$€£]?\d[A-Za-z\d]*(?:[-./:,_@][A-Za-z\d]+| [A-Z\d]+\b)+%?|[#+$€£]\d\w*/;
// In a list of items, a Latin name or order number would take the next item's quantity with it.
const LISTED_NAME = `[A-Za-z][^${LETTERS}×]*?(?=(?:[,;:] | \\()\\d+ × \\D)`;
const CODE = new RegExp(`(${CODES.source}|${LISTED_NAME})|\\d+|[A-Za-z][^${LETTERS}]*`, "g");

// Elements are used, since marks in the text would be copied along with an order's number.
export function keepInOrder(parent, direction = parent.dir) {
  const [pattern, dir] = direction === "rtl" ? [CODE, "ltr"] : [PHRASE, "rtl"];
  for (const child of [...parent.childNodes]) {
    if (child instanceof Text) {
      const runs = [...child.data.matchAll(pattern)].filter(([, run]) => run);
      for (const { 1: run, index } of runs.reverse()) {
        const rest = child.splitText(index);
        rest.deleteData(0, run.length);
        rest.before(element("bdi", { dir }, run));
      }
    } else if (!child.dir) keepInOrder(child, direction);
  }
}
