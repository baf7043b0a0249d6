// Sends the form without leaving the page, so that the chosen file is still there after its preview.
const form = document.getElementById("upload");
const outcome = document.getElementById("outcome");

form.querySelector("button").disabled = false;
form.addEventListener("change", ({ target }) => {
  if (outcome.contains(target)) return;
  // What was said of a file's columns and statuses holds until another file or tenant is chosen.
  const keepsAnswers = !["file", "tenant"].includes(target.name);
  outcome.replaceChildren(...(keepsAnswers ? answers() : []));
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  if (body.get("file").size > 100 * 2 ** 20) return (outcome.textContent = "The file is larger than 100 MB.");
  const given = answers();
  outcome.textContent = "Working…";
  form.inert = true;
  try {
    await show(await fetch("", { method: "POST", body }));
  } catch {
    showFault(
      body.get("step") === "import"
        ? `No answer came, so some or all of the ${form.dataset.noun} may have been imported. It is safe to choose the file and import it again.`
        : "The file couldn't be sent. If you have changed it, choose it again.",
    );
    outcome.append(...given);
  }
  form.inert = false;
  outcome.querySelector("[data-question]")?.focus();
});

function answers() {
  return outcome.querySelectorAll("[data-answers]");
}

async function show(response) {
  if (response.headers.get("Content-Type") === "application/problem+json") {
    return showFault((await response.json()).detail);
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  outcome.replaceChildren(...page.getElementById("outcome").childNodes);
}

function showFault(text) {
  outcome.replaceChildren(Object.assign(document.createElement("p"), { className: "panel fault", textContent: text }));
}
