// After Back, a browser loads the page anew and then fills in what the form held before, however old that is.
// It does so only for a text field that was edited. Editing the stamp makes the old stamp come back with the old values.
addEventListener("DOMContentLoaded", () => {
  for (const stamp of document.querySelectorAll("body.change-form [name=_stamp]")) {
    stamp.hidden = true;
    stamp.type = "text";
    if (stamp.value === stamp.defaultValue) stamp.value += " ";
  }
});
