// The pieces that cards share. Children that are empty are left out, and strings are always text.
const part = (tag, className, ...children) => element(tag, className ? { className } : {}, ...children.flat().filter(Boolean));

// What a shop wrote may run in the other direction, and must not turn its neighbours round.
function written(text) {
  const node = text && element("bdi", { dir: directionOf(`${text}`) }, text);
  if (RIGHT_TO_LEFT.test(text)) import(isolating).then((module) => module.keepInOrder(node), () => {});
  return node;
}

// A text with a value that someone else wrote, such as an order's number.
function naming(name, placeholder, value) {
  return t(name).split(`{${placeholder}}`).flatMap((piece, index) => (index ? [written(value), piece] : [piece]));
}

const joined = (pieces, between) => pieces.flatMap((piece, index) => (index ? [between, piece] : [piece]));

const dotted = (...pieces) => joined(pieces.flat().filter(Boolean), " · ");

function aside(...pieces) {
  const children = dotted(...pieces);
  return children.length ? part("p", "aside", children) : null;
}

const pill = (text, tone = "") => text && part("span", `pill ${tone}`, text);

function row(left, right, className = "", below = []) {
  const rest = below.some(Boolean) && part("div", "whole-width", below);
  return part("li", `row ${className}`, part("div", "", left), right && part("div", "end", right), rest);
}

function link(address, className, ...children) {
  if (!isWebAddress(address)) return null;
  return element("a", { href: address, className, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

const outward = () => icon("M8 16 17 7M9 7h8v8");
const chevron = () => part("span", "chevron", icon("m6 9 6 6 6-6"));
const unseen = (text) => element("span", { className: "unseen" }, text);

function stamp({ asOf }) {
  const time = element("time", { dateTime: asOf }, t("as_of", { time: moment(asOf) }));
  return part("span", "aside stamp", time, part("span", "if-past", ` · ${t("may_have_changed")}`));
}

// A list that shows its first entries, and the rest on request. `unlisted` counts those that the server left out.
function shortList(entries, most, unlisted = 0) {
  const shown = entries.length > most + 1 ? most : entries.length;
  const note = unlisted > 0 && aside(t("not_listed", { count: unlisted }));
  const first = part("ul", "", entries.slice(0, shown));
  if (shown === entries.length) return [first, note];
  const labels = [part("span", "if-closed", t("show_more", { count: entries.length - shown })), part("span", "if-open", t("show_less"))];
  return [first, part("details", "more", part("summary", "", labels, chevron()), part("ul", "", entries.slice(shown)), note)];
}

// A name is cut after a few lines, and whole when it is pointed at.
const named = (tag, className, name, content = written(name)) => Object.assign(part(tag, `name ${className}`, content), { title: name });

const block = (...children) => part("div", "block", ...children.flat());
