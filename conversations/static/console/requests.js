// Fills in the parts that need the shop's connector. They are fetched one at a time, to spare a slow backend.
addEventListener("DOMContentLoaded", async () => {
  const waiting = [...document.querySelectorAll("[data-source]")];
  for (const source of new Set(waiting.map((part) => part.dataset.source))) {
    const response = await fetch(source).catch(() => null);
    const text = response?.ok ? await response.text().catch(() => "") : "";
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const part of waiting.filter((each) => each.dataset.source === source)) {
      const fresh = page.querySelector(`[data-part="${part.dataset.part}"]`);
      if (fresh) part.replaceWith(fresh);
      else {
        part.querySelector("[data-progress]")?.remove();
        part.append(Object.assign(document.createElement("p"), { className: "mark", textContent: "The order could not be checked." }));
      }
    }
  }
});
