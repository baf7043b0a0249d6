// Small helpers for finding and making elements, and for the direction of their text.
export const byId = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Safari ends composition before the key that confirms it, which only the key code reveals.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = true;
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

export const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const NOT_PROSE = /`[^`\n]*`|(?:https?:\/\/|www\.)[!-~]+/gi;

// The browser would go by the first letter, which is often a carrier's or a product's. Order numbers do not count.
export function directionOf(text) {
  const words = text.replace(NOT_PROSE, " ").match(/[\p{L}\p{M}\p{N}@._-]+/gu) ?? [];
  const rightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  const others = words.filter((word) => !RIGHT_TO_LEFT.test(word) && /\p{L}/u.test(word) && !/[\d@]/.test(word)).length;
  return rightToLeft && rightToLeft >= others ? "rtl" : "ltr";
}
