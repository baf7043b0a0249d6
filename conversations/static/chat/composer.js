// The message box, with its Send and Stop buttons.
import { t } from "./config.js";
import { byId } from "./dom.js";

const [form, box, send, stop] = ["composer", "message", "send", "stop"].map(byId);

export class Composer {
  #busy = false;

  constructor({ maxLength, onSend, onStop }) {
    this.maxLength = maxLength;
    box.addEventListener("input", () => this.#refresh());
    box.addEventListener("keydown", (event) => {
      // Safari ends composition before the Enter that confirms it, which only the key code reveals.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || !this.#busy) return;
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
    stop.addEventListener("click", onStop);
    this.#refresh();
  }

  set busy(busy) {
    if (document.activeElement === stop && !busy) this.focus();
    this.#busy = send.hidden = busy;
    stop.hidden = !busy;
  }

  // On a touch screen, focus would raise the keyboard over the answer. A frame must not take it from its page.
  focus() {
    if (matchMedia("(pointer: fine)").matches && (parent === window || document.hasFocus())) box.focus();
  }

  #refresh() {
    const length = [...box.value.trim()].length;
    byId("too-long").textContent = length > this.maxLength ? t("too_long", { count: length - this.maxLength }) : "";
    send.disabled = !length || length > this.maxLength;
    box.style.height = "auto";
    box.style.height = `${box.scrollHeight}px`;
  }
}
