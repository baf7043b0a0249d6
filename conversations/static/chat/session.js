// A page that a session cookie signs in must not outlive that sign-in, in any tab.
// Signing in or out replaces the CSRF cookie, which a script may read. It is polled, since a tab may sleep through events.
const mark = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
const ownMark = mark();

function leaveIfOutdated() {
  if (mark() === ownMark || document.body.hidden) return;
  document.body.hidden = true;
  location.reload();
}

addEventListener("pageshow", leaveIfOutdated);
document.addEventListener("visibilitychange", leaveIfOutdated);
setInterval(leaveIfOutdated, 300);
