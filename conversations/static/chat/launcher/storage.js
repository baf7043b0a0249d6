// The chat's state is kept in the shop's page, since a frame's own storage may be blocked.
// Who is chatting is kept apart from their place, so that a tab's routine save cannot undo another tab's sign-out.
const PERSON = `chatsite:${tenant}`;
const PLACE = `${PERSON}:place`;
// The place of a guest on a page that could not learn that a customer is signed in.
const SPARE = `${PERSON}:guest`;
const TAB = "sessionStorage";

// Where storage is blocked or full, a value lasts for this page.
const unsaved = {};

function read(key, area = "localStorage") {
  try {
    return unsaved[area + key] ?? JSON.parse(window[area][key]);
  } catch {
    return {};
  }
}

function write(key, value, area = "localStorage") {
  try {
    window[area][key] = JSON.stringify(value);
    delete unsaved[area + key];
  } catch {
    unsaved[area + key] = value;
  }
}

const keptUser = () => read(PERSON).user ?? "";

function reset(person) {
  write(PLACE, {});
  write(SPARE, {});
  write(PERSON, person);
}
