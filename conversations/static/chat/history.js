// The list of past conversations, which is a drawer on a narrow screen.
import { byId, element, icon } from "./dom.js";
import { strings } from "./strings.js";

const BIN = "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13";
const [panel, list, more, toggle] = ["history", "history-list", "history-more", "history-toggle"].map(byId);
const when = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function setOpen(open) {
  if (open === panel.classList.contains("open")) return;
  panel.classList.toggle("open", open);
  toggle.setAttribute("aria-expanded", open);
  byId("main").inert = open;
  (open ? byId("new-chat") : toggle).focus();
}

toggle.addEventListener("click", () => setOpen(true));
byId("scrim").addEventListener("click", () => setOpen(false));
panel.addEventListener("keydown", (event) => event.key === "Escape" && setOpen(false));
panel.addEventListener("click", (event) => event.target.closest("a, #new-chat") && setOpen(false), true);
matchMedia("(max-width: 48rem)").addEventListener("change", () => setOpen(false));

export function markCurrent() {
  for (const link of list.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
}

async function remove(api, id, title) {
  if (!confirm(strings.removeForGood(title))) return;
  try {
    await api.request(`/api/conversations/${id}`, { method: "DELETE" });
  } catch (error) {
    return alert(error.status ? error.message : strings.removeFailed);
  }
  if (location.hash === `#${id}`) location.replace("#");
  loadHistory(api);
}

export async function loadHistory(api, next) {
  const page = await api.page(next ?? "/api/conversations?limit=30").catch(() => null);
  if (!page) return;
  const items = page.results.map(({ id, title, updatedAt }) => {
    const time = element("time", { dateTime: updatedAt }, when.format(new Date(updatedAt)));
    const link = element("a", { href: `#${id}` }, element("span", { dir: "auto" }, title), time);
    const properties = { type: "button", className: "small-button", ariaLabel: strings.remove(title) };
    return element("li", {}, link, element("button", { ...properties, onclick: () => remove(api, id, title) }, icon(BIN)));
  });
  if (next) list.append(...items);
  else list.replaceChildren(...items);
  byId("history-empty").hidden = list.children.length > 0;
  more.hidden = !page.next;
  more.onclick = () => loadHistory(api, page.next);
  markCurrent();
}
