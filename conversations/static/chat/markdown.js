// Markdown becomes elements that are made here, one by one. No text is ever parsed as HTML.
// chatsite/lib/markdown.py follows the same rules, so staff read what the customer read.
import { element } from "./dom.js";
import { Marked, Tokenizer } from "./vendor/marked-18.4.5/marked.esm.js";

// These asterisks are text: `30*20*10`, `****4242` and `**/**`.
const LITERAL = /(?<=[\p{L}\p{N})%]|\d["'”″])\*(?=[\p{L}\p{N}($€£])|\*{4,}|(?<!\S)\*{2,}(?:[-/.]\*{2,})+/gu;
// CommonMark lets bold end after punctuation only if a space follows, and Chinese or Japanese has none.
const BEFORE_BOLD_ENDS = /(?![*\p{Ps}\p{Pi}])[\p{P}\p{S}](?=\*{2,3}[\p{L}\p{N}])/gu;
const UNSPACED = /[\u060c\u061b\u061f\u0e00-\u0eff\u2018-\u2026\u2e80-\ud7af\uff00-\uffef]/;
// Such text is still part of an address if it is the last step of a path, and is no particle or sentence.
const LAST_STEP = /\/\/[!-~]+\/[!-~]+[/=#](?![\u3040-\u309f에으로를을])[\p{L}\p{N}_-]+(?!\S)/u;

const hide = (found) => "é".repeat(found.length);

// A tokenizer that returns false leaves the text to marked's own, and one that returns nothing finds no mark in it.
const parser = new Marked({
  gfm: true,
  breaks: true,
  hooks: { emStrongMask: (text) => text.replace(LITERAL, hide).replace(BEFORE_BOLD_ENDS, hide) },
  tokenizer: {
    emStrong(text, masked, previous) {
      const start = masked.length - text.length;
      if (text[0] !== "*") return false;
      const isWithinCode = /[A-Za-z0-9]\**$/.test(masked.slice(Math.max(start - 3, 0), start)) && /^\*+[A-Za-z0-9@]/.test(text);
      if (masked[start] !== "*" || isWithinCode) return;
      return Tokenizer.prototype.emStrong.call(this, text, masked, text[1] === "*" && previous !== "*" ? "" : previous);
    },
    // One tilde marks a range, as in `3~5 days`.
    del: (text) => (text.startsWith("~~") ? false : undefined),
    url(text) {
      const address = /^(?:https?:\/\/|www\.)\S+/i.exec(text)?.[0];
      return address && !LAST_STEP.test(address) ? Tokenizer.prototype.url.call(this, address.split(UNSPACED)[0]) : false;
    },
  },
});

const WRAPPERS = { paragraph: "p", strong: "strong", em: "em", del: "del", blockquote: "blockquote" };
const decode = (text) =>
  text.replace(/&#?\w{1,32};/g, (entity) => new DOMParser().parseFromString(`<p>${entity}`, "text/html").body.textContent);
const inside = (tag, { tokens }, properties) => element(tag, properties, ...nodes(tokens));
// Lines that begin `3. Januar` and `7. Januar` must not be counted anew. `1.` on every line asks for that.
const numbered = ({ raw }) => (parseInt(raw, 10) === 1 ? {} : { value: parseInt(raw, 10) });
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
      return element(token.ordered ? "ol" : "ul", {}, ...token.items.map((item) => inside("li", item, token.ordered ? numbered(item) : {})));
    case "def":
      return element("p", {}, token.raw);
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

export function renderMarkdown(text) {
  const fragment = new DocumentFragment();
  fragment.append(...nodes(parser.lexer(text)));
  return fragment;
}
