// Small helpers for finding and making elements.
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
