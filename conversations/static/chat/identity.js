// Who is chatting. On the full page a cookie says so; in the widget, the shop's page does.
import { config } from "./config.js";

// How long a request may hold up the start.
const START_WAIT = 8000;

// A promise that never settles, to halt a request from a page that is about to be replaced.
const never = () => new Promise(() => {});

function call(path, { method = "POST", token, body, signal }) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return fetch(path, { method, headers, body: JSON.stringify(body), signal });
}

class Session {
  isKnown = true;
  mayChat = true;
  person = {};
  async headers() {
    return { "X-CSRFToken": config.csrfToken };
  }
  async renew() {}
  save() {}
  tell() {}
}

// The identity inside the widget. A frame serves one person: when that changes, the shop's page replaces it.
class Embedded extends EventTarget {
  // Where the customer was: `conversationId`, `active` while something may still come, and what is `unsent`.
  state = {};
  // What the shop's page last said: `user` and `token`, or a guest's `guest`, `email` and `code`.
  person = {};
  // What the frame before this one left: `draft`, `unsent` and `isSignedOut`.
  handover = {};
  #origin = "*";
  #lastAnswer = Promise.resolve();
  #arriving = null;

  get token() {
    return this.person.token || this.person.guest;
  }
  get isKnown() {
    return !!this.token;
  }
  get mayChat() {
    return !!this.person.user || config.embedding.allowsGuests;
  }
  get isAnonymous() {
    return this.mayChat && !this.person.user && !this.person.email;
  }

  async start() {
    const { state, handover, former, resume } = await this.ask();
    Object.assign(this, { state, handover });
    // The unsent message goes back into the message box, so it must not also be sent automatically.
    if (handover.unsent) this.save({ unsent: null });
    if (former) await this.#carryOver(former);
    if (resume) await this.#resume();
  }

  // A page without the customer's token cleared their place in this tab, so the server is asked where they were.
  async #resume() {
    if (!this.state.conversationId) {
      const request = { method: "GET", token: this.token, signal: AbortSignal.timeout(START_WAIT) };
      const page = await call("/api/conversations?limit=1", request).then((response) => response.json()).catch(() => null);
      if (!page?.results) return;
      this.save({ conversationId: page.results[0]?.id });
    }
    this.tell("resumed");
  }

  // One question at a time, so that each gets its own answer.
  ask(question = {}) {
    return (this.#lastAnswer = this.#lastAnswer.then(() => this.#exchange(question)));
  }

  // Nothing private is sent before the page has shown that it is an allowed one.
  #exchange(question) {
    const allowed = [location.origin, ...config.embedding.origins];
    return new Promise((resolve) => {
      onmessage = ({ source, origin, data }) => {
        if (source !== parent || !allowed.includes(origin) || !data?.state) return;
        this.#origin = origin;
        this.person = data;
        this.dispatchEvent(new Event("change"));
        resolve(data);
      };
      parent.postMessage({ type: "token", ...question }, this.#origin);
    });
  }

  // Before a write, the shop's page checks that this is still the person who is signed in.
  async headers(body) {
    if (body) await this.ask({ recheck: !!this.person.user, isPatient: !!body.approve });
    if (!this.token) {
      const refusal = await (this.#arriving ??= this.#becomeGuest().finally(() => (this.#arriving = null)));
      if (refusal) return refusal.clone();
    }
    return { Authorization: `Bearer ${this.token}` };
  }

  // A visitor becomes a guest only by writing something.
  async #becomeGuest() {
    const response = await call("/api/guests", { body: { tenant: config.embedding.tenant } });
    if (!response.ok) return response;
    this.saveGuest({ guest: (await response.json()).token });
  }

  // Says whether a request that got a 401 is worth sending again.
  async renew(refused) {
    const hasAnother = () => refused.Authorization !== `Bearer ${this.token}`;
    if (!hasAnother()) await this.ask({ recheck: !!this.person.user, isPatient: true });
    if (this.person.user || hasAnother()) return hasAnother();
    if (this.person.code && (await this.#repeatCode())) return true;
    this.tell("forget", { isLapse: true });
    return never();
  }

  // The right code ends the guest's first token. If the answer with the new one was lost, the code gets it again.
  async #repeatCode() {
    const response = await call("/api/guests/code", { method: "PUT", token: this.token, body: { code: this.person.code } });
    if (response.status >= 500) throw new Error("The code could not be entered again.");
    if (response.ok) this.saveVerified(await response.json());
    return response.ok;
  }

  // If the server cannot be asked now, the guest's token is kept, and the next page tries again.
  async #carryOver({ guest, conversationId }) {
    const request = { token: this.token, body: { guestToken: guest }, signal: AbortSignal.timeout(START_WAIT) };
    const response = await call("/api/guests/merge", request).catch(() => null);
    if (response?.ok && conversationId && !this.state.active) this.save({ conversationId });
    if (response?.ok || response?.status === 403) this.tell("carried", { guest });
  }

  saveVerified({ token, email }) {
    this.saveGuest({ guest: token, email, code: "" });
    this.dispatchEvent(new Event("verified"));
  }

  saveGuest(changes) {
    Object.assign(this.person, changes);
    this.tell("guest", { changes });
  }

  save(changes) {
    Object.assign(this.state, changes);
    this.tell("place", { changes });
  }

  tell(type, fields) {
    if (this.#origin !== "*") parent.postMessage({ type, ...fields }, this.#origin);
  }
}

export const identity = config.embedding ? new Embedded() : new Session();
if (config.embedding && !config.embedding.isPreview) await identity.start();
