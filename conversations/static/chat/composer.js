// The message box, with its Send and Stop buttons.
import { t } from "./config.js";
import { byId, directionOf, isComposing } from "./dom.js";

const [form, box, send, stop] = ["composer", "message", "send", "stop"].map(byId);

// Stop takes the place of Send, where the second tap of a double tap would hit it.
const DOUBLE_TAP = 700;

export class Composer {
  #busy = false;

  constructor({ maxLength, onSend, onStop }) {
    this.maxLength = maxLength;
    box.addEventListener("input", () => this.#refresh());
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || isComposing(event) || !this.#busy) return;
      event.preventDefault();
      onStop();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.#busy || send.disabled) return;
      const text = box.value.trim();
      box.value = "";
      this.#refresh();
      this.focus();
      onSend(text);
    });
    send.addEventListener("click", (event) => {
      if (event.detail > 1) return event.preventDefault();
      stop.disabled = true;
      setTimeout(() => (stop.disabled = false), DOUBLE_TAP);
    });
    stop.addEventListener("click", onStop);
    this.#refresh();
  }

  set busy(busy) {
    if (document.activeElement === stop && !busy) this.focus();
    this.#busy = send.hidden = busy;
    stop.hidden = !busy;
  }

  // Puts back a message that could not be sent, ahead of whatever has been typed since.
  restore(text) {
    box.value = `${text}\n${box.value}`.trim();
    this.#refresh();
  }

  // On a touch screen, focus would raise the keyboard over the answer. A frame must not take it from its page.
  focus() {
    if (matchMedia("(pointer: fine)").matches && (parent === window || document.hasFocus())) box.focus();
  }

  #refresh() {
    const length = [...box.value.trim()].length;
    byId("too-long").textContent = length > this.maxLength ? t("too_long", { count: length - this.maxLength }) : "";
    send.disabled = !length || length > this.maxLength;
    box.dir = length ? directionOf(box.value) : document.dir;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }
}
