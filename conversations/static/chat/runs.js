// One turn, from the request that starts it to its last event, over as many connections as that takes.
import { readEvents, request } from "./api.js";
import { t } from "./config.js";
import { insist, newKey, write } from "./delivery.js";
import { forget, keep } from "./unsent.js";

export class Run {
  #over = new AbortController();
  #lastId = "";
  #isLeft = false;
  #stopWanted = false;
  #onAnswer;
  // Resolves once the server has accepted or refused the request.
  answered = new Promise((resolve) => (this.#onAnswer = resolve));

  // With an `id`, a turn is followed. Otherwise one is started, by a `message` or by a decision on `approvalId`.
  constructor({ id, key = newKey(), ...asked }) {
    Object.assign(this, { id, key, asked });
  }

  // Returns after the last event, or once the turn has been left. Throws if the server refuses.
  async follow(onEvent) {
    const attempt = async ({ signal, heard }) => {
      const response = await this.#connect(signal);
      if (this.id && response.headers.get("Content-Type")?.includes("event-stream")) heard();
      for await (const event of readEvents(response, heard)) {
        if (signal.aborted) break;
        this.#lastId = event.id ?? this.#lastId;
        if (event.type === "conversation") this.#accept(event.data.runId);
        await onEvent(event);
        if (this.#isLeft || ["done", "error"].includes(event.type)) return;
      }
      throw new Error("The stream was cut.");
    };
    const unknown = () => t(this.id ? "unknown_answer" : this.asked.message ? "unknown_message" : "unknown_request");
    if (!this.id) keep({ ...this.asked, key: this.key });
    try {
      await insist(attempt, { unknown, signal: this.#over.signal });
    } finally {
      forget(this.key);
      this.#onAnswer();
      if (this.#isLeft) this.#over.abort();
    }
  }

  // The turn's own events say whether it was stopped, so the answer to this request is not needed.
  stop() {
    if (this.#stopWanted) return;
    this.#stopWanted = true;
    if (this.id) this.#sendStop();
  }

  // The server finishes the turn by itself. A request that has not been answered yet is still seen through.
  leave() {
    this.#isLeft = true;
    if (this.id) this.#over.abort();
  }

  #accept(id) {
    if (this.id) return;
    this.id = id;
    this.#onAnswer();
    forget(this.key);
    if (this.#stopWanted) this.#sendStop();
  }

  #sendStop() {
    write(`/api/runs/${this.id}/stop`, { method: "POST" }).catch(() => (this.#stopWanted = false));
  }

  #connect(signal) {
    if (this.id) return request(`/api/runs/${this.id}/events`, { signal, headers: { "Last-Event-ID": this.#lastId } });
    const { message, conversationId, approvalId, approve } = this.asked;
    const [path, fields] = approvalId ? [`/api/approvals/${approvalId}`, { approve }] : ["/api/chat", { message, conversationId, clientId: this.key }];
    const headers = { "Idempotency-Key": this.key };
    return request(path, { signal, headers, body: { ...fields, background: true } });
  }
}
