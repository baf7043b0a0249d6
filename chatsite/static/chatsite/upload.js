// Sends the form without leaving the page, so that the chosen file is still there after its preview.
const form = document.getElementById("upload");
const outcome = document.getElementById("outcome");

form.querySelector("button").disabled = false;
form.addEventListener("change", () => outcome.replaceChildren());
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  if (body.get("file").size > 100 * 2 ** 20) return (outcome.textContent = "The file is larger than 100 MB.");
  outcome.textContent = "Working…";
  form.inert = true;
  try {
    await show(await fetch("", { method: "POST", body }));
  } catch {
    showFault(
      body.get("step") === "import"
        ? "No answer came, so some or all of the orders may have been imported. It is safe to choose the file and import it again."
        : "The file couldn't be sent. If you have changed it, choose it again.",
    );
  }
  form.inert = false;
});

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
