// A product's card, and the brief one that a search gives.
function productCard(product, { showsImages }) {
  const { name, description, askedSku, variants = [] } = product;
  const ordered = [...variants].sort((one, other) => (other.sku === askedSku) - (one.sku === askedSku));
  const unlisted = (product.variantCount ?? variants.length) - variants.length;
  const isListed = variants.length + unlisted > 1;
  const about = [
    named("h2", "data-title", name),
    // The variants that were left out may cost more or less.
    !unlisted && part("p", "price", priceRange(product, variants)),
    variants.length && !isListed && offer([optionsOf(variants[0])], variants[0].available),
    description && element("p", { className: "aside description", dir: directionOf(description) }, description),
  ];
  const card = part(
    "div",
    "data-card product",
    part("div", "lead", showsImages && product.imageUrl && picture(product), part("div", "", about)),
    isListed && block(shortList(ordered.map((each) => variantRow(product, each)), 4, unlisted)),
    part("div", "block foot", stamp(product), link(product.url, "go primary", t("view_product"), unseen(`: ${name}`), outward())),
  );
  return Object.assign(card, { role: "group", ariaLabel: name });
}

// If the search named variants, it is they that are priced and available or not, whatever holds for the others.
function briefCard(product, { showsImages }) {
  const { name, url, currency, variants = [] } = product;
  const whole = [[product.price, product.highestPrice].filter(Boolean).map((amount) => money(amount, currency)).join(" – ")];
  const offers = variants.length
    ? variants.map((each) => offer([optionsOf(each), money(each.price, each.currency ?? currency)], each.available))
    : offer(whole, product.variantCount === 0 ? undefined : product.available);
  const title = named("p", "data-title", name, link(url, "", written(name)) ?? written(name));
  return part("li", "hit", showsImages && picture(product), part("div", "", title, offers), isWebAddress(url) && outward());
}

function offer(pieces, isAvailable) {
  return part("p", "offer", pieces.some(Boolean) && [part("span", "aside", dotted(pieces)), " "], availability(isAvailable));
}

function optionsOf({ options = {} }) {
  const values = Object.values(options).map(written);
  return values.length && part("span", "", joined(values, " / "));
}

function availability(isAvailable) {
  return isAvailable !== undefined && part("span", `stock ${isAvailable ? "good" : ""}`, t(isAvailable ? "available" : "unavailable"));
}

function variantRow(product, variant) {
  const { sku, price, currency = product.currency, available } = variant;
  const className = `variant ${available ? "" : "gone"} ${sku === product.askedSku ? "asked" : ""}`;
  return row(optionsOf(variant) || written(sku), [availability(available), " ", part("span", "amount", money(price, currency))], className);
}

function priceRange({ currency }, variants) {
  if (variants.some((each) => each.price == null || each.currency)) return "";
  const prices = variants.map((each) => Number(each.price));
  const ends = prices.length ? new Set([Math.min(...prices), Math.max(...prices)]) : [];
  return [...ends].map((amount) => money(amount, currency)).join(" – ");
}

// The frame keeps its size and shows a tag while the image loads, or if it never does. The name is beside it.
function picture({ imageUrl }) {
  const frame = part("div", "picture", icon("M3 12V4h8l10 10-8 8zM7.500 8.500h.010"));
  if (isWebAddress(imageUrl)) {
    const image = element("img", { alt: "", referrerPolicy: "no-referrer", loading: "lazy", decoding: "async", src: imageUrl });
    image.onload = () => frame.classList.add("loaded");
    image.onerror = () => image.remove();
    frame.append(image);
  }
  return frame;
}
