// Draws the cards in a transcript as the customer saw them, but for images, which the admin may not load.
import { element } from "../chat/dom.js";

class ShownCards extends HTMLElement {
  // Until the script has loaded, or if it cannot, the element's own text says that there were cards.
  async connectedCallback() {
    const { draw, sheet } = await import(this.dataset.script);
    if (this.shadowRoot) return;
    const [root, group] = [this.attachShadow({ mode: "open" }), element("div", { className: "data-cards" })];
    root.adoptedStyleSheets = [sheet];
    draw(root.appendChild(group), JSON.parse(this.dataset.cards), { showsImages: false });
  }
}

customElements.define("shown-cards", ShownCards);
