// Fills in the parts that need the shop's connector, and asks it again before a request is marked as done.
// Orders are fetched one at a time, to spare a slow backend. The server checks stored orders itself.
(() => {
  const UNCHECKED = "The order could not be checked.";
  const mark = (textContent, more) => Object.assign(document.createElement("p"), { className: "mark", textContent }, more);
  const partsFrom = (source) => [...document.querySelectorAll("[data-source]")].filter((part) => part.dataset.source === source);
  const sourcesOf = (parts) => [...new Set([...parts].map((part) => part.dataset.source))];

  function warningsFrom(source) {
    const marks = partsFrom(source).flatMap((part) => [...part.querySelectorAll(".mark:not(.settled)")]);
    return new Set(marks.map((each) => each.textContent));
  }

  async function refresh(source) {
    const response = await fetch(source).catch(() => null);
    const text = response?.ok ? await response.text().catch(() => "") : "";
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of partsFrom(source)) {
      const fresh = page.querySelector(`[data-part="${part.dataset.part}"]`);
      if (fresh) {
        fresh.dataset.source = source;
        part.replaceWith(fresh);
      } else if (!part.textContent.includes(UNCHECKED)) {
        part.querySelector("[data-progress]")?.remove();
        part.append(mark(UNCHECKED));
      }
    }
  }

  // The connector's orders of the requests that this submission would mark as done.
  function sourcesToCheck({ target, submitter }) {
    const fields = new FormData(target);
    if (submitter?.value !== "done" && !fields.getAll("action").includes("mark_done")) return [];
    const isChosen = (part) => part.closest("tr")?.querySelector(".action-select").checked ?? true;
    return sourcesOf([...document.querySelectorAll(".marks[data-source]")].filter(isChosen));
  }

  async function newWarnings(sources) {
    const shown = new Map(sources.map((source) => [source, warningsFrom(source)]));
    for (const source of sources) await refresh(source);
    return sources.flatMap((source) => [...warningsFrom(source)].filter((text) => !shown.get(source).has(text)));
  }

  let [note, isChecking, isCleared] = [null, false, false];

  function say(form, fresh) {
    note?.remove();
    form.prepend((note = fresh));
    note.scrollIntoView({ block: "center" });
  }

  async function checkFirst(event) {
    const sources = isCleared ? [] : sourcesToCheck(event);
    if (!sources.length && !isChecking) return;
    event.preventDefault();
    event.stopPropagation();
    if (isChecking) return;
    const { target: form, submitter } = event;
    isChecking = true;
    say(form, mark("Asking your shop's system…", { role: "status" }));
    const warnings = [...new Set(await newWarnings(sources))];
    isChecking = false;
    if (warnings.length) {
      const text = `Nothing was done. ${warnings.join(" ")} Try again if you still mean to.`;
      return say(form, mark(text, { className: "mark moved", role: "alert" }));
    }
    note.remove();
    isCleared = true;
    form.requestSubmit(submitter);
    isCleared = false;
  }

  addEventListener("submit", checkFirst, { capture: true });
  addEventListener("DOMContentLoaded", async () => {
    for (const source of sourcesOf(document.querySelectorAll("[data-source]"))) await refresh(source);
  });
})();
