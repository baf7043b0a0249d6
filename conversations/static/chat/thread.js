// The messages on screen.
import { t } from "./config.js";
import { byId, element } from "./dom.js";
import { renderMarkdown } from "./markdown.js";

const scroller = byId("scroll");
const list = byId("thread");

// New text is followed only while the reader is at the end.
let following = true;
scroller.addEventListener("scroll", () => {
  following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
});

function follow() {
  if (following) scroller.scrollTop = scroller.scrollHeight;
}

new ResizeObserver(follow).observe(scroller);

export function announce(text) {
  byId("announcer").textContent = text;
}

const speaker = (text) => element("span", { className: "hidden-visually" }, `${text} `);

export function question(text) {
  return element("li", { className: "question" }, speaker(t("you")), element("div", { dir: "auto" }, text));
}

export function notice(text) {
  return element("li", { className: "event" }, text);
}

export function staffReply({ author, text }) {
  const body = element("div", { className: "markdown", dir: "auto" }, renderMarkdown(text));
  return element("li", { className: "staff" }, element("p", { className: "author" }, t("staff", { name: author })), body);
}

export function clear({ welcome }) {
  list.replaceChildren();
  byId("welcome").hidden = !welcome;
  byId("earlier").hidden = true;
  following = true;
}

export function append(...items) {
  byId("welcome").hidden = true;
  for (const button of list.querySelectorAll(".retry")) button.remove();
  list.append(...items);
  following = true;
  follow();
}

export function prepend(...items) {
  const fromEnd = scroller.scrollHeight - scroller.scrollTop;
  list.prepend(...items);
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
}

export class Answer {
  #text = "";
  #body = null;
  #frame = 0;

  constructor() {
    this.node = element("li", { className: "answer waiting" }, speaker(t("assistant")));
  }

  addText(text) {
    if (!this.#body) {
      this.#add((this.#body = element("div", { className: "markdown", dir: "auto" })));
    }
    this.#text += text;
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  addTool(label) {
    this.addBlock(element("p", { className: "tool working" }, label));
    announce(label);
  }

  addCard(node) {
    if (!node) return;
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
    const note = element("p", { className: error ? "note error" : "note" }, text);
    if (retry) note.append(element("button", { type: "button", className: "text-button retry", onclick: retry }, t("retry")));
    this.addBlock(note);
  }

  // Returns the whole text, to be read out once rather than word by word.
  finish() {
    this.#draw();
    this.#settle();
    return [...this.node.querySelectorAll(".markdown, .card > :is(h2, p)")].map((body) => body.textContent).join(" ");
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
    cancelAnimationFrame(this.#frame);
    if (this.#frame) this.#body.replaceChildren(renderMarkdown(this.#text));
    this.#frame = 0;
    follow();
  }
}
