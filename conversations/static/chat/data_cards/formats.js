// Texts, dates and amounts in the viewer's language. The server joins this folder's files, and gives them `texts`.
const t = (name, values = {}) => texts[`data_${name}`]?.replace(/{(\w+)}/g, (whole, key) => values[key] ?? whole);

// The browser knows the region too, which decides between 4 Jan and Jan 4.
const locale = navigator.languages.find((tag) => tag.toLowerCase().startsWith(`${texts.lang}-`)) ?? texts.lang;

const yearUnlessThis = (year) => (year === new Date().getFullYear() ? {} : { year: "numeric" });

// A day is the shop's and has no time, so the viewer's time zone must not move it.
function day(text) {
  const date = new Date(`${text}T00:00Z`);
  const style = { day: "numeric", month: "short", timeZone: "UTC", ...yearUnlessThis(date.getUTCFullYear()) };
  return date.toLocaleDateString(locale, style).replace(" ", "\u00a0");
}

function moment(text) {
  const date = new Date(text);
  return date.toLocaleString(locale, { day: "numeric", month: "short", hour: "numeric", minute: "2-digit", ...yearUnlessThis(date.getFullYear()) });
}

const numberFormats = new Map();

// Amounts have up to three decimals, and none is rounded away. Without a currency, none is guessed.
function money(amount, currency) {
  if (amount == null) return "";
  if (!numberFormats.has(currency)) {
    const style = /^[A-Z]{3}$/i.test(currency ?? "") ? { style: "currency", currency } : { minimumFractionDigits: 2 };
    numberFormats.set(currency, new Intl.NumberFormat(locale, { ...style, maximumFractionDigits: 3 }));
  }
  return numberFormats.get(currency).formatToParts(amount).map(inOrder).join("");
}

// From right to left, `US$` would be shown as `$US`.
const inOrder = ({ type, value }) => (texts.dir === "rtl" && type === "currency" ? `\u2068${value}\u2069` : value);

function isWebAddress(address) {
  return /^https?:\/\//i.test(address ?? "");
}
