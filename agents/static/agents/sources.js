// Keeps a source's report up to date while it is refreshed, and checks files against the limits before they are sent.
const POLL_MILLISECONDS = 1500;

async function follow(report) {
  while (report.hasAttribute("data-under-way")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    if (document.hidden) continue;
    const response = await fetch(location.href).catch(() => null);
    if (!response?.ok) continue; // The server may be restarting.
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const latest = page.getElementById("refresh");
    if (!latest) return location.reload(); // The source was deleted, or the session has ended.
    report.toggleAttribute("data-under-way", latest.hasAttribute("data-under-way"));
    if (latest.innerHTML !== report.innerHTML) report.replaceChildren(...latest.childNodes);
  }
}

function checkFiles({ target }) {
  if (!target.files) return;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const fits = target.files.length <= 100 && bytes <= 100 * 2 ** 20;
  target.setCustomValidity(fits ? "" : "Choose at most 100 files and 100 MB at a time.");
  // The theme's widget names only the first file.
  target.form.querySelector("input[type=text]").value = [...target.files].map((file) => file.name).join(", ");
}

const report = document.getElementById("refresh");
if (report) follow(report);
document.getElementById("source-files")?.addEventListener("change", checkFiles);
