// Draws a turn from its events, as they come.
import { card, cardOf, settle } from "./cards.js";
import { config, t } from "./config.js";
import { addDataCards } from "./data_cards.js";
import { conclude, noteOn } from "./stored.js";
import * as thread from "./thread.js";

export class LiveTurn {
  answer = new thread.Answer();
  #started = performance.now();
  #firstToken = null;
  #ending = null;
  #hasActed = false;
  #askedAgain = null;

  constructor(run, onDecide) {
    const { message, approvalId } = run.asked;
    Object.assign(this, { run, onDecide, question: message && thread.question(message) });
    this.nodes = [this.question, this.answer.node].filter(Boolean);
    this.isOwn = !!(message || approvalId);
  }

  show({ type, data }) {
    if (type === "conversation") this.#takePlace();
    else if (type === "tool") this.answer.addTool(config.toolLabels[data.tool] ?? t("working"));
    else if (type === "card") addDataCards(this.answer, [data], this.run.id);
    else if (type === "approval" && cardOf(data.approvalId)) this.#askedAgain ??= cardOf(data.approvalId);
    else if (type === "approval") this.answer.addCard(card(data, this.onDecide));
    else if (type === "receipt") {
      this.#hasActed ||= !data.reason && data.status !== "expired";
      settle(data);
    } else if (type === "done") this.#ending = { ...data, note: noteOn(data.finishReason) };
    // The card says what was done. Only the words after it are missing, which must not look as if the action failed.
    else if (type === "error" && this.#hasActed) this.#ending = { note: t("no_reply") };
    else if (type === "error") this.#ending = { note: t(`error_${data.code}`) ?? data.message, error: true };
    else if (type === "delta") {
      this.#firstToken ??= performance.now();
      this.answer.addText(data.text);
    }
  }

  // Finishes drawing the turn, after its last event.
  conclude(retry) {
    const ending = this.#ending;
    thread.announce(`${this.answer.finish()} ${ending.note ?? ""}`);
    conclude(this.answer, this.run.id, ending, retry);
    if (ending.finishReason === "stop" && config.showFigures && this.#firstToken && this.isOwn) {
      const since = (time) => Math.round(time - this.#started);
      this.answer.addNote(t("figures", { first: since(this.#firstToken), total: since(performance.now()), ...ending.usage }));
    }
    if (this.#askedAgain && this.isOwn) thread.leadTo(this.#askedAgain);
  }

  // A request that was repeated after a reload finds its turn on screen already.
  #takePlace() {
    for (const part of thread.partsOf(this.run.id)) part.remove();
    if (this.question) thread.put(`question:${this.run.id}`, this.question);
    thread.put(`answer:${this.run.id}`, this.answer.node);
  }
}
