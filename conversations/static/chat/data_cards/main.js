// Puts cards on the page, and keeps earlier ones from being taken for the present state.
const FRESH_MILLISECONDS = 30 * 60_000;
const MOST_OPEN_ORDERS = 2;

export const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

// Shared by every language's copy of this module, so that a card is folded when one in another language follows it.
const sources = (window.cardSources ??= new WeakMap());

// Kinds that are not known here are for other clients. One faulty card must not keep the others from showing.
export function draw(group, cards, options) {
  for (const card of cards) {
    try {
      const node = drawn(group, card, options);
      if (node) sources.set(node, { card, runId: options.runId, identity: card.id && `${card.kind} ${card.id}` });
    } catch (error) {
      console.error(error);
    }
  }
}

function drawn(group, card, options) {
  if (card.kind === "order") return group.appendChild(ageing(orderCard(card), card));
  if (card.kind !== "product") return null;
  if (!card.brief) return group.appendChild(ageing(productCard(card, options), card));
  const hit = briefCard(card, options);
  if (!group.lastElementChild?.matches(".hits")) {
    group.append(ageing(part("div", "data-card hits", part("ul", ""), part("div", "block foot", stamp(card))), card));
  }
  return group.lastElementChild.firstElementChild.appendChild(hit);
}

function ageing(node, { asOf }) {
  const freshFor = new Date(asOf) - Date.now() + FRESH_MILLISECONDS;
  if (freshFor > 0) setTimeout(() => node.classList.add("past"), Math.min(freshFor, FRESH_MILLISECONDS));
  else node.classList.add("past");
  return node;
}

export function addToThread(group, cards, runId) {
  if (!document.adoptedStyleSheets.includes(sheet)) document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  draw(group, cards, { showsImages: true, runId });
  const shown = [...document.querySelectorAll(".order, .product, .hit")].filter((node) => sources.has(node));
  const latest = new Map();
  for (const node of shown.reverse()) {
    const { identity } = sources.get(node);
    latest.set(identity, identity && latest.has(identity) ? settleBetween(node, latest.get(identity)) : node);
  }
  const orders = shown.filter((node) => node.isConnected && node.matches(".order") && sources.get(node).runId === runId);
  if (orders.length > MOST_OPEN_ORDERS) orders.forEach(foldOnce);
}

// Of two cards of one thing, a turn keeps the later, unless that is only brief. An earlier turn's is folded.
function settleBetween(earlier, later) {
  const [first, second] = [sources.get(earlier), sources.get(later)];
  if (first.runId !== second.runId) {
    if (earlier.matches(".order")) foldOnce(earlier);
    return earlier;
  }
  const [dropped, kept] = second.card.brief && !first.card.brief ? [later, earlier] : [earlier, later];
  (dropped.matches(".hit:only-child") ? dropped.closest(".hits") : dropped).remove();
  return kept;
}

// If the reader opens it again, it stays open.
function foldOnce(node) {
  const source = sources.get(node);
  if (!source.wasFolded) node.open = false;
  source.wasFolded = true;
}
