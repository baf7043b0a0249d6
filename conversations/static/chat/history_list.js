// The list of past conversations.
import { readPage } from "./api.js";
import { formatTime, t } from "./config.js";
import { explain, write } from "./delivery.js";
import { byId, element, icon } from "./dom.js";
import { setOpen } from "./history.js";
import { identity } from "./identity.js";
import { directed } from "./thread.js";
import { tellOtherTabs } from "./tabs.js";

const BIN = "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13";
const [list, more] = ["history-list", "history-more"].map(byId);

// In a frame, a link that was followed would become a step of the shop's own Back button.
list.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || parent === window) return;
  event.preventDefault();
  location.replace(link.href);
});

export function markCurrent() {
  for (const link of list.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
}

async function remove(id, title) {
  if (!confirm(t("remove_for_good", { title }))) return;
  try {
    // The drawer would hide the notice that the outcome is unknown.
    await write(`/api/conversations/${id}`, { method: "DELETE", onDoubt: () => setOpen(false) });
  } catch (error) {
    // If it is not there, an earlier attempt or another tab has deleted it.
    if (error.status !== 404) return alert(explain(error));
  }
  tellOtherTabs();
  if (location.hash === `#${id}`) location.replace("#");
  load();
}

// Only the latest request is shown, so a double tap adds one page and a slow response undoes nothing.
let latest = 0;

export async function load(next) {
  const number = ++latest;
  const page = identity.isKnown && await readPage(next ?? "/api/conversations?limit=30").catch(() => null);
  if (number !== latest) return;
  if (!page) return void (byId("history-empty").hidden = identity.isKnown);
  const items = page.results.map(({ id, title, updatedAt }) => {
    const time = element("time", { dateTime: updatedAt }, formatTime(updatedAt, { dateStyle: "medium", timeStyle: "short" }));
    const link = element("a", { href: `#${id}` }, directed(element("span", {}, title)), time);
    const properties = { type: "button", className: "small-button", ariaLabel: t("remove", { title }) };
    return element("li", {}, link, element("button", { ...properties, onclick: () => remove(id, title) }, icon(BIN)));
  });
  if (next) list.append(...items);
  else list.replaceChildren(...items);
  byId("history-empty").hidden = list.children.length > 0;
  more.hidden = !page.next;
  more.onclick = () => load(page.next);
  markCurrent();
}
