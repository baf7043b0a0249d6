// The files of this folder run on the shop's page once the chat is needed. The server joins them into the body of
// one function of `launcher`, `tenant`, `wordings` and `styles`.
const { site, lang, note, show, read, write, claims, ask, check, signIn } = launcher;

// The launcher's storage.js says what these hold.
const PERSON = `chatsite:${tenant}`;
const PLACE = `${PERSON}:place`;
const SPARE = `${PERSON}:guest`;
const TAB = "sessionStorage";

const updatePerson = (changes) => write(PERSON, { ...read(PERSON), ...changes });
const placeKey = (user) => (user === signIn().seen ? PLACE : SPARE);

function placeOf(user) {
  const place = read(placeKey(user));
  return (place.user ?? "") === user ? place : {};
}

function savePlace(user, changes) {
  const place = { ...placeOf(user), ...changes, user: "" };
  write(placeKey(user), Object.values(place).some(Boolean) ? { ...place, user } : {});
}

// Whom the chat in this tab may act for.
function whoIsHere() {
  const { seen, token, failed, isStale } = signIn();
  const { guest, email, code, former } = read(PERSON);
  if (seen && seen === `${claims(token).sub}`) {
    return { user: seen, token, former: former || (guest && { ...read(SPARE), guest }) };
  }
  return { user: "", guest, email, code, isUnsure: failed || (isStale && !!seen) };
}
