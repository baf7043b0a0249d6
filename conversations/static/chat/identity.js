// Who is chatting. On the full page a cookie says so; in the widget, the shop's page does.
import { config } from "./config.js";

class Session {
  isKnown = true;
  mayChat = true;
  state = {};
  async headers() {
    return { "X-CSRFToken": config.csrfToken };
  }
  async renew() {}
  save() {}
  tell() {}
}

class Embedded {
  state = {};
  #origin = "*";
  #user;

  get token() {
    return this.shopToken || this.state.guest;
  }
  get isKnown() {
    return !!this.token;
  }
  get mayChat() {
    return !!this.shopToken || config.embedding.allowsGuests;
  }
  get isAnonymous() {
    return this.mayChat && !this.shopToken && !this.state.email;
  }

  // Nothing private is sent before the page has shown that it is an allowed one.
  async ask() {
    const allowed = [location.origin, ...config.embedding.origins];
    const answer = await new Promise((resolve) => {
      onmessage = ({ source, origin, data }) => {
        if (source !== parent || !allowed.includes(origin) || !data?.state) return;
        this.#origin = origin;
        resolve(data);
      };
      parent.postMessage({ type: "token" }, "*");
    });
    if (this.#user === undefined) this.state = answer.state;
    else if (this.#user !== answer.user) return this.#restart();
    [this.#user, this.shopToken] = [answer.user, answer.token];
  }

  // A visitor becomes a guest only by writing something.
  async headers() {
    if (!this.token) {
      const response = await fetch("/api/guests", { method: "POST", body: JSON.stringify({ tenant: config.embedding.tenant }) });
      if (!response.ok) return response;
      this.save({ guest: (await response.json()).token });
    }
    return { Authorization: `Bearer ${this.token}` };
  }

  // Says whether a refused request is worth sending again.
  async renew() {
    if (!this.shopToken) return this.forget();
    const refused = this.shopToken;
    await this.ask();
    return this.shopToken !== refused;
  }

  forget() {
    this.save({ conversationId: null, active: false });
    this.save({ guest: undefined });
    return this.#restart();
  }

  save(changes) {
    Object.assign(this.state, changes);
    this.tell("save", { changes });
  }

  tell(type, fields) {
    if (this.#origin !== "*") parent.postMessage({ type, ...fields }, this.#origin);
  }

  #restart() {
    history.replaceState(null, "", location.search);
    location.reload();
    return new Promise(() => {});
  }
}

export const identity = config.embedding ? new Embedded() : new Session();
if (config.embedding && !config.embedding.isPreview) await identity.ask();
