// An order's card. The server has decided what is true of each step, and this only words it.
const TONES = { delivered: "good", completed: "good", done: "good", cancelled: "bad", rejected: "bad" };
const UNDER_WAY = ["processing", "partially_shipped", "shipped"];

function orderCard(order) {
  const { status, progress = [], shipments = [], items = [], requests = [] } = order;
  const title = part("h2", "data-title", naming("order", "number", order.orderNumber), unseen(": "));
  const tone = TONES[status] ?? (UNDER_WAY.includes(status) ? "active" : "");
  const parcels = shipments.map((each, index) => parcel(order, each, index)).filter(Boolean);
  const card = part(
    "details",
    "data-card order",
    part("summary", "", title, pill(t(`status_${status}`), `data-title ${tone}`), stamp(order), chevron()),
    progress.length && part("ol", "progress", progress.map((each) => step(each, order))),
    requests.length && block(shortList(requests.map(request), 2, order.requestsNotListed)),
    parcels.length && block(shortList(parcels, 2, order.shipmentsNotListed)),
    items.length && block(shortList(items.map((each) => item(order, each)), 3, order.itemsNotListed)),
    totals(order),
    order.returnBy && !items.some((each) => each.returnBy) && block(deadlines(order, order).map((text) => aside(text))),
  );
  card.open = true;
  return card;
}

// Whether a day was still to end, in some time zone, when the card was made.
const isAhead = (date, { asOf }) => date && new Date(`${date}T23:59-12:00`) >= new Date(asOf);

const expected = (estimate, order) => isAhead(estimate, order) && t("expected", { date: day(estimate) });

function step({ step: name, state, date, estimate }, order) {
  const isOpen = state === "upcoming" || state === "unknown";
  const label = t(isOpen ? `next_${name}` : `status_${state === "partial" ? "partially_" : ""}${name}`);
  const caption = isOpen ? expected(estimate, order) || t(state === "unknown" ? "not_recorded" : "not_yet") : date && day(date);
  return part("li", `step-${state}`, part("span", "", label), " ", caption && part("span", "aside", caption));
}

function contents(units = []) {
  const names = units.slice(0, 6).map(({ name, quantity }) => part("span", "", quantity !== 1 && `${quantity} × `, written(name)));
  return names.length && part("span", "", joined(names, ", "), units.length > names.length && ", …");
}

// An only parcel's dates are those of the steps above it, unless it holds just a part of the order.
function parcel(order, shipment, index) {
  const { status, carrier, trackingNumber, trackingUrl } = shipment;
  const isOneOfMany = order.shipments.length > 1 || order.progress?.some(({ state }) => state === "partial");
  if (!isOneOfMany && !carrier && !trackingNumber && !trackingUrl) return null;
  const name = isOneOfMany ? t("parcel_number", { number: index + 1 }) : t("parcel");
  const date = { delivered: shipment.deliveredAt, shipped: shipment.shippedAt }[status];
  const state = [t(`status_${status}`), date && day(date)].filter(Boolean).join(" ");
  const about = [part("p", "", dotted(part("strong", "", name), written(carrier))), aside(trackingNumber && part("bdi", "code", trackingNumber))];
  const below = [
    isOneOfMany && aside(state, status !== "delivered" && expected(shipment.estimatedDelivery, order)),
    shipment.items && part("p", "aside description", contents(shipment.items)),
  ];
  return row(about, link(trackingUrl, "go", t("track"), unseen(`: ${name}`), outward()), "parcel", below);
}

function item(order, line) {
  const { currency } = order;
  const { name, options = {}, quantity = 1, price } = line;
  const counted = (state, tone) => {
    const count = line[state];
    if (count === undefined) return null;
    if (!count) return pill(t("status_not_shipped"));
    return pill(count < quantity ? t(`some_${state}`, { count, total: quantity }) : t(`status_${state}`), tone);
  };
  const marks = [counted("shipped"), counted("returned", "active"), counted("refunded", "active"), line.finalSale && pill(t("final_sale"))];
  const below = [
    aside(
      Object.entries(options).map(([option, value]) => part("span", "", written(option), ": ", written(value))),
      line.discount && `${t("discount")} ${money(-line.discount, currency)}`,
    ),
    line.returnBy && aside(deadlines(line, order)),
    marks.some(Boolean) && part("p", "marks", marks),
  ];
  const count = (quantity !== 1 || price == null) && part("span", "aside", price == null ? `× ${quantity}` : `${quantity} × `);
  return row(named("p", "", name), [count, money(price, currency)], "item", below);
}

// The days that are left are not shown, since the card stays on screen after that has changed.
function deadlines({ returnBy, returnDaysLeft, returnCountedFrom, exchangeBy }, order) {
  const period = t(returnDaysLeft === undefined ? "return_ended" : "return_ends", { date: day(returnBy) });
  const start = returnCountedFrom && t(`counted_from_${returnCountedFrom.replaceAll(" ", "_")}`);
  return [start ? `${period} (${start})` : period, isAhead(exchangeBy, order) && t("exchange_by", { date: day(exchangeBy) })].filter(Boolean);
}

function totals(order) {
  const { currency, total, refunded, refunds = [] } = order;
  const figure = (label, amount) => amount != null && row(label, money(amount, currency));
  const steps = [
    figure(t("subtotal"), order.subtotal),
    Number(order.discount) && figure(t("discount"), -order.discount),
    figure(t("shipping"), order.shippingCost),
    figure(t("tax"), order.tax),
    order.paymentMethod && row(t("payment"), written(order.paymentMethod)),
  ].filter(Boolean);
  const paidBack = refunds.map(({ amount, refundedAt, items }) => figure(dotted(refundedAt ? day(refundedAt) : t("status_refunded"), contents(items)), amount));
  const lines = [
    total != null ? sum(t("total"), money(total, currency), steps) : steps.length && part("ul", "breakdown", steps),
    refunded != null && sum(t("status_refunded"), money(refunded, currency), paidBack, order.refundsNotListed),
  ];
  return lines.some(Boolean) && block(lines);
}

// An amount, which opens to show what it is made of.
function sum(label, amount, steps, unlisted) {
  const line = [part("span", "", label, steps.length && chevron()), " ", part("span", "", amount)];
  if (!steps.length) return part("p", "sum", line);
  const note = unlisted && aside(t("not_listed", { count: unlisted }));
  return part("details", "", part("summary", "sum", line), part("ul", "breakdown", steps), note);
}

function request({ action, about, state, askedOn, closedOn, terms, answer }) {
  const date = closedOn ?? askedOn;
  const heading = dotted(part("strong", "", t(`request_${action}`) ?? t("request_ask_staff")), date && part("span", "aside", day(date)));
  const texts = [written(about), written(terms), answer && part("span", "", naming("shop_says", "text", answer))].filter(Boolean);
  const mark = pill(t(`state_${state}`), TONES[state] ?? (state === "waiting" ? "active" : ""));
  return row(heading, mark, "request", texts.map((text) => aside(text)));
}
