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
    const page = new DOMParser().parseFromString(await (await fetch("", { method: "POST", body })).text(), "text/html");
    outcome.replaceChildren(...page.getElementById("outcome").childNodes);
  } catch {
    outcome.textContent = "The file couldn't be sent. If you have changed it, choose it again.";
  }
  form.inert = false;
});
