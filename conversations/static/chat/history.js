// The panel of past conversations, which is a drawer on a narrow screen. Its list is loaded once it can be seen.
import { onDemand } from "./api.js";
import { byId } from "./dom.js";

const [panel, toggle] = ["history", "history-toggle"].map(byId);
const narrow = matchMedia("(max-width: 48rem)");
const loadList = onDemand("./history_list.js");
let list = null;

export async function loadHistory() {
  if (!list && narrow.matches && !panel.classList.contains("open")) return;
  list = await loadList();
  await list.load();
}

export const markCurrent = () => list?.markCurrent();

export function setOpen(open) {
  if (open === panel.classList.contains("open")) return;
  panel.classList.toggle("open", open);
  toggle.setAttribute("aria-expanded", open);
  byId("main").inert = open;
  (open ? byId("new-chat") : toggle).focus();
  if (open) loadHistory();
}

toggle.addEventListener("click", () => setOpen(true));
byId("scrim").addEventListener("click", () => setOpen(false));
panel.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.preventDefault();
  setOpen(false);
});
panel.addEventListener("click", (event) => event.target.closest("a, #new-chat") && setOpen(false), true);
narrow.addEventListener("change", () => {
  setOpen(false);
  loadHistory();
});
