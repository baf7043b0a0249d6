// Ties the page together. The open conversation's id is the URL's fragment.
import { readPage } from "./api.js";
import { hasOpenCard, lockCards, settle } from "./cards.js";
import { Composer } from "./composer.js";
import { config, t } from "./config.js";
import { explain, insist, newKey, write } from "./delivery.js";
import { byId } from "./dom.js";
import { startWidget } from "./embedding.js";
import { loadHistory, markCurrent } from "./history.js";
import { identity } from "./identity.js";
import { LiveTurn } from "./live.js";
import { listen } from "./pings.js";
import { showHandoff } from "./prompts.js";
import { Run } from "./runs.js";
import { arrived, runningTurn, showStored } from "./stored.js";
import { onPossibleChange, tellOtherTabs } from "./tabs.js";
import * as thread from "./thread.js";
import { forget, hold, keep, leftOver } from "./unsent.js";

const composer = new Composer({ maxLength: config.maxLength, onSend: send, onStop: () => current?.stop() });

const ownLanguage = t("lang");
let conversationId = null;
let current = null;
let handoff = null;
let pings = null;
// What is known of the open conversation. Opening one replaces it, which outdates the responses still on their way.
let view = null;

function setCurrent(run) {
  current = run;
  composer.busy = !!run;
  lockCards(!!run);
  keepState();
}

// While something may still come, the shop's next page loads the widget even if it is closed.
function keepState() {
  identity.save({ conversationId, active: !!(current || handoff) });
}

// The labels follow the conversation. Many write English who would rather read their own language, so it replaces none.
function speak(language) {
  const wanted = language === "en" ? ownLanguage : language;
  // If the texts cannot be had, the chat goes on with those that it has.
  if (wanted && wanted !== t("lang")) return import("./relabelling.js").then(({ relabel }) => relabel(wanted)).catch(() => {});
}

function send(message) {
  if (!current) play(new Run({ message, conversationId }));
}

function decide(approvalId, approve) {
  if (current) return;
  composer.focus();
  play(new Run({ approvalId, approve, conversationId }));
}

async function play(run) {
  const { message, approvalId } = run.asked;
  const turn = new LiveTurn(run, decide);
  view.turns++;
  if (approvalId) settle({ approvalId, status: "deciding" });
  thread.appendLive(...turn.nodes);
  setCurrent(run);

  async function show(event) {
    if (event.type === "conversation") await speak(event.data.language);
    if (current !== run) return lookAgain();
    turn.show(event);
    if (event.type === "conversation") remember(event.data.conversationId);
  }

  const refusal = await run.follow(show).catch((error) => error);
  if (current !== run) {
    if (refusal && message && !run.id) composer.restore(message);
    return refusal && showFault(explain(refusal));
  }
  setCurrent(null);
  thread.rest(...turn.nodes);
  if (refusal) showRefusal(turn, refusal);
  else turn.conclude(message && (() => send(message)));
  if (turn.answer.isEmpty) turn.answer.node.remove();
  changed();
}

function showRefusal(turn, refusal) {
  const { run, answer } = turn;
  const { message, approvalId } = run.asked;
  thread.announce(`${answer.finish()} ${explain(refusal)}`);
  // It was decided elsewhere, or has expired. The stored card says which.
  if (["already_decided", "approval_expired"].includes(refusal.code)) return;
  if (run.id) return answer.addNote(explain(refusal), { error: true, retry: open });
  // Reopen the card, unless an earlier attempt may have arrived. Then only the stored card can tell its state.
  if (approvalId && !refusal.afterDoubt) settle({ approvalId, status: "pending" });
  if (message && refusal.status === 404) composer.restore(message);
  if (message && refusal.status === 401) {
    // Signing in again loads another page, which finds the message waiting.
    hold({ ...run.asked, key: run.key, isRefused: !refusal.afterDoubt });
    if (!refusal.afterDoubt) {
      turn.question.remove();
      composer.restore(message);
      return answer.addNote(`${explain(refusal)} ${t("message_kept")}`, { error: true });
    }
  }
  offerAgain(turn, explain(refusal));
}

// Offers to send a turn again. It uses the same key, in case an earlier attempt did arrive.
function offerAgain({ run: { key, asked }, answer, nodes }, note) {
  function retry() {
    if (current) return;
    for (const node of nodes) node.remove();
    composer.focus();
    play(new Run({ ...asked, key }));
  }
  for (const node of nodes) node.dataset.run = asked.approvalId ?? key;
  answer.node.classList.add("unsent");
  answer.addNote(note, { error: true, retry: asked.message && retry });
}

function changed() {
  pings?.check();
  tellOtherTabs();
}

function lookAgain() {
  pings?.check();
  loadHistory();
}

function remember(id) {
  if (id !== conversationId) {
    history.replaceState(null, "", `#${id}`);
    conversationId = id;
    watch();
  }
  keepState();
  loadHistory();
  tellOtherTabs();
}

function watch() {
  pings?.close();
  const options = { token: () => identity.token, polls: () => handoff || view.isBehind || hasOpenCard() };
  pings = conversationId && listen(`/ws/conversations/${conversationId}`, catchUp, options);
}

function setHandoff(state) {
  handoff = state;
  showHandoff(conversationId, handoff, { onChange: changed, onFault: showFault });
  keepState();
}

// Asks the server what has happened, and shows whatever is missing. A turn that is running is followed.
async function catchUp() {
  const [asking, turns] = [view, view.turns];
  asking.isBehind = true;
  const page = await readNews(asking.newest).catch((error) => {
    if (error.status !== 404) throw error;
    if (asking === view) location.replace("#");
  });
  if (page && asking === view) await speak(page.language);
  if (!page || asking !== view) return;
  // Skip a page that predates this tab's own turn, or cannot be matched to it yet. It is fetched again when that ends.
  if (view.newest && (turns !== view.turns || (current && !current.id))) return;
  const running = runningTurn(page);
  const news = showStored(page.results, { isRunning: !!running, onDecide: decide, onRetry: send });
  if (!view.newest) offerEarlier(page.next);
  else if (news.length) thread.announce(news.map((item) => item.textContent).join(" "));
  view.loadFault?.remove();
  Object.assign(view, { isBehind: false, newest: Number(page.results[0]?.id ?? 0) });
  setHandoff(page.handoff);
  if (running && !current && !thread.has(`answer:${running}`)) play(new Run({ id: running }));
}

// The latest page, and as many more as it takes to reach the message `known`.
async function readNews(known) {
  const page = await readPage(`/api/conversations/${conversationId}/messages?order=newest`);
  while (known && page.next && page.results.at(-1).id > known) {
    const { results, next } = await readPage(page.next);
    Object.assign(page, { results: [...page.results, ...results], next });
  }
  return page;
}

function offerEarlier(link) {
  const asking = view;
  byId("earlier").hidden = !link;
  byId("earlier").onclick = async () => {
    const reading = insist(() => readPage(link), { unknown: () => t("load_failed") });
    const page = await reading.catch((error) => void showFault(explain(error)));
    if (!page || asking !== view) return;
    thread.keepingPosition(() => showStored(page.results, { onDecide: decide, onRetry: send }));
    offerEarlier(page.next);
  };
}

async function askForPerson(key = newKey()) {
  const asking = view;
  byId("person").disabled = true;
  // Wait for a first message that is on its way, since it creates the conversation that staff should get.
  if (!conversationId) await current?.answered;
  keep({ wantsPerson: true, conversationId, key });
  try {
    const answer = await write("/api/handoffs", { key, body: { conversationId } });
    // The customer may have opened or begun another conversation meanwhile.
    if (asking === view && !conversationId) remember(answer.conversationId);
    else loadHistory();
  } catch (error) {
    showFault(explain(error));
  }
  forget(key);
  changed();
  byId("person").disabled = false;
  composer.focus();
}

function showFault(text, retry) {
  const answer = new thread.Answer();
  thread.append(answer.node);
  answer.addNote(text, { error: true, retry });
  return answer.node;
}

function onVerified(news) {
  thread.append(thread.notice(news));
  thread.announce(news);
  loadHistory();
  watch();
  composer.focus();
}

async function open() {
  current?.leave();
  conversationId = /^#[\da-f-]{36}$/.test(location.hash) ? location.hash.slice(1) : null;
  const opened = (view = { newest: 0, turns: 0 });
  setCurrent(null);
  thread.clear({ welcome: !conversationId });
  pings?.close();
  pings = null;
  setHandoff(null);
  markCurrent();
  composer.focus();
  if (!conversationId) return;
  const error = await catchUp().catch((error) => error);
  if (opened !== view) return;
  if (error) view.loadFault = showFault(t(error.status === 401 ? "signed_out" : "load_failed"), open);
  watch();
}

// The last page was left before the server had answered its request.
function resume({ isFresh, isRefused, key, ...asked }) {
  const run = new Run({ ...asked, key });
  const isHere = asked.conversationId === conversationId;
  if (asked.wantsPerson) return isFresh && isHere ? askForPerson(key) : forget(key);
  if (isFresh && isHere && !current) return play(run);
  if (isFresh) {
    run.leave();
    return run.follow(lookAgain).catch(() => asked.message && composer.restore(asked.message));
  }
  forget(key);
  if (isRefused) return composer.restore(asked.message);
  if (!asked.message || !isHere || arrived.has(key)) return;
  const turn = new LiveTurn(run, decide);
  thread.append(...turn.nodes);
  offerAgain(turn, t("unknown_fault"));
}

addEventListener("hashchange", open);
byId("new-chat").addEventListener("click", () => {
  history[config.embedding ? "replaceState" : "pushState"](null, "", location.pathname + location.search);
  open();
});
for (const chip of document.querySelectorAll(".chip")) {
  chip.addEventListener("click", () => {
    composer.focus();
    send(chip.textContent);
  });
}
byId("person").addEventListener("click", () => askForPerson());
document.documentElement.style.setProperty("--accent", config.colour);
document.documentElement.style.setProperty("--on-accent", config.textColour);

if (config.embedding) startWidget({ composer, onVerified });
onPossibleChange(lookAgain);
const unsent = leftOver();
// A sign-in link names no conversation, so open the unsent message's own, which shows whether it arrived.
if (unsent?.conversationId && !unsent.since && !location.hash) history.replaceState(null, "", `#${unsent.conversationId}`);
open().then(() => unsent && resume(unsent));
loadHistory();
