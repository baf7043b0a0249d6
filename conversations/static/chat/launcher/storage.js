// The chat's state is kept in the shop's page, since a frame's own storage may be blocked.
// Who is chatting is kept apart from their place, so that a tab's routine save cannot undo another tab's sign-out.
const PERSON = `chatsite:${config.tenant}`;
const PLACE = `${PERSON}:place`;
// The place of a guest on a page that could not learn that a customer is signed in.
const SPARE_PLACE = `${PERSON}:guest`;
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

// Empty fields are left out, and a value with none is removed.
function write(key, value, area = "localStorage") {
  const fields = Object.entries(value).filter(([, field]) => field);
  unsaved[area + key] = Object.fromEntries(fields);
  try {
    if (fields.length) window[area][key] = JSON.stringify(unsaved[area + key]);
    else window[area].removeItem(key);
    delete unsaved[area + key];
  } catch {}
}

const update = (key, changes) => write(key, { ...read(key), ...changes });
const keptUser = () => read(PERSON).user ?? "";
const placeKey = (user) => (user === keptUser() ? PLACE : SPARE_PLACE);

function placeOf(user) {
  const place = read(placeKey(user));
  return (place.user ?? "") === user ? place : {};
}

function clearStorage(person = {}) {
  write(PLACE, {});
  write(SPARE_PLACE, {});
  write(PERSON, person);
}
