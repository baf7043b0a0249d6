// One turn's events, picked up again whenever the connection drops.
import { Refused, readEvents, request } from "./api.js";

const PAUSES = [100, 400, 1000, 1500, 2000, 3000, 3000, 3000];
const SEND_ATTEMPTS = 3;
// The server sends a heartbeat every 10 s, so a longer silence is a connection that died unnoticed.
const SILENCE = 12_500;

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export class Run {
  #leave = new AbortController();
  #stopWanted = false;

  // With a `path`, the turn is started. Its key makes sending again safe.
  constructor({ id, path, body, key = newKey() }) {
    Object.assign(this, { id, path, body, key });
  }

  async *events() {
    let [lastId, failures] = ["", 0];
    while (!this.#leave.signal.aborted) {
      try {
        for await (const event of readEvents(await this.#connect(lastId), SILENCE)) {
          [lastId, failures] = [event.id ?? lastId, 0];
          if (event.type === "conversation") this.id = event.data.runId;
          if (this.#stopWanted) this.stop();
          yield event;
          if (["done", "error"].includes(event.type)) return;
        }
      } catch (error) {
        if (error instanceof Refused && (!this.id || error.status < 500)) throw error;
      }
      if (failures + 1 >= (this.id ? PAUSES.length : SEND_ATTEMPTS)) throw new Error("The connection was lost.");
      await new Promise((resolve) => setTimeout(resolve, PAUSES[failures++]));
    }
  }

  stop() {
    this.#stopWanted = !this.id;
    if (this.id) request(`/api/runs/${this.id}/stop`, { method: "POST" }).catch(() => (this.#stopWanted = true));
  }

  leave() {
    this.#leave.abort();
  }

  #connect(lastId) {
    const { signal } = this.#leave;
    if (this.id) return request(`/api/runs/${this.id}/events`, { signal, headers: { "Last-Event-ID": lastId } });
    const body = { ...this.body, resumable: true };
    return request(this.path, { signal, body, headers: { "Idempotency-Key": this.key } });
  }
}
