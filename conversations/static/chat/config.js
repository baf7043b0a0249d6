// The settings and texts that the server put into the page.
export const config = JSON.parse(document.getElementById("chat-config").textContent);

// A text in the customer's language, with its {placeholders} filled in.
export const t = (name, values = {}) => config.strings[name]?.replace(/{(\w+)}/g, (whole, key) => values[key] ?? whole);

export const formatTime = (time, options) => new Date(time).toLocaleString(config.strings.lang, options);
