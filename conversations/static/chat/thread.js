// The messages on screen.
import { onDemand } from "./api.js";
import { t } from "./config.js";
import { RIGHT_TO_LEFT, byId, directionOf, element } from "./dom.js";
import { renderMarkdown } from "./markdown.js";

const scroller = byId("scroll");
const list = byId("thread");

// New text is followed only while the reader is at the end.
let [following, lastTop] = [true, 0];
scroller.addEventListener("scroll", () => {
  const { scrollHeight, scrollTop, clientHeight } = scroller;
  // Only scrolling up leaves the end. A notice that appears under the thread moves the end too.
  following = scrollHeight - scrollTop - clientHeight < 60 || (following && scrollTop >= lastTop);
  lastTop = scrollTop;
});

function follow() {
  if (following) scroller.scrollTop = Math.max(scroller.scrollTop, topOfCards() ?? scroller.scrollHeight);
}

// Text does not push an answer's cards out of view, unless they would hide its start, a question or an error.
function topOfCards() {
  const answer = list.lastElementChild;
  const groups = answer?.querySelectorAll(".data-cards:not(:empty)");
  if (!groups?.length || answer.querySelector(".card, .error")) return null;
  const [top, last] = [groups[0].offsetTop - 8, groups[groups.length - 1]];
  return last.offsetTop + last.offsetHeight + 100 < top + scroller.clientHeight ? top : null;
}

new ResizeObserver(follow).observe(scroller);

export function announce(text) {
  byId("announcer").textContent = text;
}

const isolating = onDemand("./isolating.js");

// Gives an element the direction of its text, and keeps the numbers and names within it in order.
export function directed(node, dir = directionOf(node.textContent)) {
  if (RIGHT_TO_LEFT.test(node.textContent)) isolating().then((module) => module.keepInOrder(node));
  return Object.assign(node, { dir });
}

const speaker = (text) => element("span", { className: "hidden-visually" }, `${text} `);

export function question(text) {
  return element("li", { className: "question" }, speaker(t("you")), directed(element("div", {}, text)));
}

export function notice(text) {
  return element("li", { className: "event" }, directed(element("p", {}, text)));
}

export function staffReply({ author, text }) {
  const body = directed(element("div", { className: "markdown" }, renderMarkdown(text)), directionOf(text));
  return element("li", { className: "staff" }, element("p", { className: "author" }, t("staff", { name: author })), " ", body);
}

// An item has a key, so that it is shown once, and an order, which follows the server's message ids.
const items = new Map();
const orders = new WeakMap();
const LAST = Number.MAX_SAFE_INTEGER;
let newest = 0;

export const has = (key) => items.has(key);
export const partsOf = (runId) => [...list.children].filter((item) => item.dataset.run === runId);

export function clear({ welcome }) {
  list.replaceChildren();
  items.clear();
  newest = 0;
  byId("welcome").hidden = !welcome;
  byId("earlier").hidden = true;
  following = true;
}

// Adds an item, in place of any that has the same key.
export function put(key, item) {
  items.get(key)?.remove();
  items.set(key, item);
  if (!item.isConnected) list.append(item);
  return item;
}

export function place(key, order) {
  if (!has(key)) return;
  orders.set(items.get(key), order);
  newest = Math.max(newest, order);
}

// Items stay last while their turn runs.
export function appendLive(...added) {
  announce(""); // What was last read out may no longer be true.
  following = true;
  list.append(...added);
  arrange();
}

// Items that the server has not placed stay after the messages that are on screen now.
export function rest(...ended) {
  for (const item of ended) if (!orders.has(item)) orders.set(item, newest);
}

export function append(...added) {
  rest(...added);
  appendLive(...added);
}

export function arrange() {
  const orderOf = (item) => orders.get(item) ?? LAST;
  const sorted = [...list.children].sort((one, other) => orderOf(one) - orderOf(other));
  sorted.forEach((item, index) => list.children[index] === item || list.children[index].before(item));
  for (const button of list.querySelectorAll("li:not(:last-child, .unsent) .retry")) button.remove();
  if (sorted.length) byId("welcome").hidden = true;
  for (const item of list.querySelectorAll(".answer")) hideEcho(item);
  follow();
}

// A reply states an action's outcome for clients that show no receipts. Here, one that says no more is left out.
function hideEcho(answer) {
  const body = answer.querySelector(":scope > .markdown");
  if (!body) return;
  let before = answer.previousElementSibling;
  while (before?.matches(".answer") && !before.querySelector(".receipt")) before = before.previousElementSibling;
  body.hidden = !!before?.querySelector(".receipt")?.textContent.startsWith(body.textContent.trim());
}

// Makes a change above the visible messages without moving them.
export function keepingPosition(change) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  change();
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

// The card takes the focus, not its button, so that a second Enter confirms nothing.
export function leadTo(card) {
  following = false;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

const CHARACTERS_PER_MILLISECOND = 40;

export class Answer {
  #text = "";
  #body = null;
  #timer = 0;

  constructor() {
    this.node = element("li", { className: "answer waiting" }, speaker(t("assistant")));
  }

  addText(text) {
    if (!this.#body) {
      this.#add((this.#body = element("div", { className: "markdown" })));
    }
    this.#text += text;
    // The whole text is drawn each time, so a longer one is drawn less often and the work per second stays level.
    this.#timer ||= setTimeout(() => this.#draw(), this.#text.length / CHARACTERS_PER_MILLISECOND);
  }

  // Several calls of one tool in a row are one line.
  addTool(label) {
    const last = this.node.lastElementChild;
    if (last.matches(".tool") && last.textContent === label) last.remove();
    this.addBlock(element("p", { className: "tool working" }, label));
    announce(label);
  }

  addCard(node) {
    this.node.querySelector(".working")?.remove(); // Nothing has been done yet.
    this.addBlock(node);
  }

  get isEmpty() {
    return this.node.children.length < 2;
  }

  addBlock(node) {
    this.#draw();
    [this.#text, this.#body] = ["", null];
    this.#add(node);
  }

  addNote(text, { error = false, retry } = {}) {
    const note = element("p", { className: error ? "note error" : "note" }, directed(element("span", {}, text)));
    if (retry) note.append(element("button", { type: "button", className: "text-button retry", onclick: retry }, t("retry")));
    this.addBlock(note);
  }

  // Returns the whole text, to be read out once rather than word by word.
  finish() {
    this.#draw();
    this.#settle();
    return [...this.node.querySelectorAll(".markdown, .data-title, .card > :is(h2, p)")].map((body) => body.textContent).join(" ");
  }

  #add(node) {
    this.#settle();
    this.node.append(node);
    follow();
  }

  #settle() {
    this.node.classList.remove("waiting");
    this.node.querySelector(".working")?.classList.remove("working");
  }

  #draw() {
    clearTimeout(this.#timer);
    if (this.#timer) {
      this.#body.replaceChildren(renderMarkdown(this.#text));
      directed(this.#body, directionOf(this.#text));
      hideEcho(this.node);
    }
    this.#timer = 0;
    follow();
  }
}
