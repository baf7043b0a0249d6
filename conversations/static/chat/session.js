// A page that a session cookie signs in must not outlive that sign-in, in any tab.
// Signing in or out replaces the CSRF cookie, which a script may read. It is polled, since a tab may sleep through events.
const mark = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
const ownMark = mark();

// A sign-in link changes the cookie before its page arrives, and a reload would cut that navigation short.
// The wait has an end, since a navigation may be given up.
const NAVIGATION_WAIT = 30_000;
let leftAt = 0;

function leaveIfOutdated() {
  if (mark() === ownMark) return;
  document.body.hidden = true;
  if (Date.now() - leftAt < NAVIGATION_WAIT) return;
  leftAt = Date.now();
  location.reload();
}

addEventListener("beforeunload", () => (leftAt = Date.now()));
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) leftAt = 0;
  leaveIfOutdated();
});
document.addEventListener("visibilitychange", leaveIfOutdated);
setInterval(leaveIfOutdated, 300);
