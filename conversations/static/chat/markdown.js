// Markdown becomes elements that are made here, one by one. No text is ever parsed as HTML.
import { element } from "./dom.js";
import { Lexer } from "./vendor/marked-18.4.5/marked.esm.js";

const WRAPPERS = { paragraph: "p", strong: "strong", em: "em", del: "del", blockquote: "blockquote" };
const decode = (text) =>
  text.replace(/&#?\w{1,32};/g, (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent);
const inside = (tag, { tokens }, properties) => element(tag, properties, ...nodes(tokens));
const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => inside(tag, cell)));

function node(token) {
  const { type, text, href } = token;
  if (type in WRAPPERS) return inside(WRAPPERS[type], token);
  switch (type) {
    case "text":
      return token.tokens ? nodes(token.tokens) : decode(text);
    case "heading":
      return inside(`h${Math.max(token.depth, 2)}`, token);
    case "list":
      return element(token.ordered ? "ol" : "ul", { start: token.start }, ...token.items.map((item) => inside("li", item)));
    case "table":
      return element("table", {}, row("th", token.header), ...token.rows.map((cells) => row("td", cells)));
    case "code":
      return element("pre", {}, element("code", {}, text));
    case "codespan":
      return element("code", {}, text);
    case "br":
    case "hr":
      return element(type);
    case "link":
      if (!/^(?:https?:\/\/|mailto:)/i.test(href)) return nodes(token.tokens);
      return inside("a", token, { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" });
    case "checkbox":
      return token.raw;
    default:
      // HTML stays text, and so does an image, whose address could carry the conversation to a stranger.
      return text ?? "";
  }
}

const nodes = (tokens) => tokens.flatMap(node);

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const NOT_PROSE = /`[^`\n]*`|(?:https?:\/\/|www\.)[!-~]+/gi;

// The browser would go by the first letter, which is often a carrier's or a product's. Order numbers do not count.
export function directionOf(text) {
  const words = text.replace(NOT_PROSE, " ").match(/[\p{L}\p{M}\p{N}@._-]+/gu) ?? [];
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  const others = words.filter((word) => !RIGHT_TO_LEFT.test(word) && /\p{L}/u.test(word) && !/[\d@]/.test(word)).length;
  return rightToLeft && rightToLeft >= others ? "rtl" : "ltr";
}

export function renderMarkdown(text) {
  const fragment = new DocumentFragment();
  fragment.append(...nodes(Lexer.lex(text, { gfm: true, breaks: true })));
  return fragment;
}
