// Ties the page together. The open conversation's id is the URL's fragment.
import { Refused, readPage, request } from "./api.js";
import { card, lockCards, settle } from "./cards.js";
import { Composer } from "./composer.js";
import { config, t } from "./config.js";
import { byId } from "./dom.js";
import { loadHistory, markCurrent } from "./history.js";
import { identity } from "./identity.js";
import { listen } from "./pings.js";
import { offerVerification, showHandoff } from "./prompts.js";
import { ratingButtons } from "./rating.js";
import { Run, newKey } from "./runs.js";
import * as thread from "./thread.js";

const composer = new Composer({ maxLength: config.maxLength, onSend: send, onStop: () => current?.stop() });

const NOTES = {
  length: t("cut_short"),
  unconfirmed: t("unconfirmed"),
  content_filter: t("unconfirmed"),
  stopped: t("stopped"),
};

let conversationId = null;
let current = null;
let handoff = null;
let pings = null;
// The ids of the replies and notices on screen, which arrive outside any turn.
let shown = new Set();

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

function send(text, key = newKey()) {
  if (current) return;
  const asked = thread.question(text);
  const run = new Run({ path: "/api/chat", body: { message: text, conversationId }, key });
  thread.append(asked);
  play(run, (answer) => {
    if (!run.id) [asked, answer.node].forEach((node) => node.remove());
    composer.focus();
    send(text, run.id ? newKey() : key);
  });
}

function decide(approvalId, approve) {
  if (current) return;
  composer.focus();
  play(new Run({ path: `/api/approvals/${approvalId}`, body: { approve } }));
}

async function play(run, retry) {
  const answer = new thread.Answer();
  const started = performance.now();
  let [firstToken, ending] = [null, null];
  thread.append(answer.node);
  setCurrent(run);
  try {
    for await (const { type, data } of run.events()) {
      if (current !== run) return;
      if (type === "conversation") remember(data.conversationId);
      else if (type === "tool") answer.addTool(config.toolLabels[data.tool] ?? t("working"));
      else if (type === "approval") answer.addCard(card(data, decide));
      else if (type === "receipt") settle(data);
      else if (type === "done") ending = { ...data, note: NOTES[data.finishReason] };
      else if (type === "error") ending = { note: t(`error_${data.code}`) ?? data.message, error: true };
      else if (type === "delta") {
        firstToken ??= performance.now();
        answer.addText(data.text);
      }
    }
  } catch (error) {
    // It was decided in another tab, or has expired: the stored card says which.
    if (current === run && ["already_decided", "approval_expired"].includes(error.code)) return open();
    ending = { note: explain(error, run.id), error: true };
  }
  if (current !== run) return;
  setCurrent(null);
  thread.announce(`${answer.finish()} ${ending.note ?? ""}`);
  conclude(answer, run.id, ending, retry && (() => retry(answer)));
  if (answer.isEmpty) answer.node.remove();
  pings?.check();
  if (ending.finishReason === "stop" && config.showFigures && firstToken && run.path) {
    const since = (time) => Math.round(time - started);
    answer.addNote(t("figures", { first: since(firstToken), total: since(performance.now()), ...ending.usage }));
  }
}

function conclude(answer, runId, { note, error, finishReason, rating }, retry) {
  if (note) answer.addNote(note, { error, retry: error || finishReason === "stopped" ? retry : null });
  else if (finishReason === "stop") answer.addBlock(ratingButtons(runId, rating));
}

function explain(error, stored) {
  if (!(error instanceof Refused)) return stored ? t("interrupted") : t("offline");
  return [401, 403].includes(error.status) ? t("signed_out") : error.message || t("failed");
}

function remember(id) {
  if (id !== conversationId) {
    history.replaceState(null, "", `#${id}`);
    conversationId = id;
    watch();
  }
  keepState();
  loadHistory();
}

function watch() {
  pings?.close();
  const options = { token: () => identity.token, polls: () => handoff };
  pings = conversationId && listen(`/ws/conversations/${conversationId}`, catchUp, options);
}

function setHandoff(state) {
  handoff = state;
  showHandoff(conversationId, handoff, () => pings.check());
  keepState();
}

// A turn under way is left to end first, and then asks for this itself.
async function catchUp() {
  const id = conversationId;
  const page = !current && (await readPage(`/api/conversations/${id}/messages?order=newest`));
  if (!page || id !== conversationId || current) return;
  setHandoff(page.handoff);
  for (const message of page.results.reverse()) {
    if (message.runId || shown.has(message.id)) continue;
    const item = fromStaff(message);
    thread.append(item);
    thread.announce(item.textContent);
  }
  for (const { approval } of page.results) if (approval && approval.status !== "pending") settle(approval);
}

function fromStaff(message) {
  shown.add(message.id);
  if (message.role !== "staff") return thread.notice(t(`notice_${message.notice}`, { name: message.author }) ?? message.text);
  identity.tell("replied", { id: message.id });
  return thread.staffReply(message);
}

async function askForPerson() {
  byId("person").disabled = true;
  try {
    remember((await (await request("/api/handoffs", { body: { conversationId } })).json()).conversationId);
    pings.check();
  } catch (error) {
    showFault(explain(error));
  }
  byId("person").disabled = false;
  composer.focus();
}

function showFault(text, retry) {
  const answer = new thread.Answer();
  thread.append(answer.node);
  answer.addNote(text, { error: true, retry });
}

function showAccount() {
  byId("account").hidden = !identity.state.email;
  byId("account-name").textContent = identity.state.email;
}

// Builds the items of stored messages, oldest first. How a turn ended is shown after its last message.
function stored(messages, laterRunId) {
  return messages.flatMap((message, index) => {
    const { role, runId, runStatus } = message;
    if (!runId) return [fromStaff(message)];
    const answer = new thread.Answer();
    if (role === "assistant") answer.addText(message.text);
    if (role === "approval") answer.addCard(card(message.approval, decide));
    answer.finish();
    const next = messages.slice(index + 1).find((other) => other.runId);
    if ((next?.runId ?? laterRunId) !== runId && runStatus !== "running") {
      const error = ["failed", "interrupted"].includes(runStatus);
      const asked = messages.find((other) => other.role === "user" && other.runId === runId);
      const retry = !laterRunId && index === messages.length - 1 && asked && (() => send(asked.text));
      conclude(answer, runId, { ...message, error, note: error ? t("failed") : NOTES[message.finishReason] }, retry);
    }
    return [...(role === "user" ? [thread.question(message.text)] : []), ...(answer.isEmpty ? [] : [answer.node])];
  });
}

async function loadMessages(id, link, laterRunId) {
  const page = await readPage(link);
  if (id !== conversationId) return;
  // What the running turn has said so far arrives with its events.
  const running = (!laterRunId && page.runningRunId) || undefined;
  if (!laterRunId) setHandoff(page.handoff);
  const messages = page.results.filter(({ role, runId }) => runId !== running || role === "user").reverse();
  thread.prepend(...stored(messages.map((message) => (message.runId === running ? { ...message, runStatus: "running" } : message)), laterRunId));
  byId("earlier").hidden = !page.next;
  byId("earlier").onclick = () => loadMessages(id, page.next, messages.find((message) => message.runId)?.runId ?? "none");
  if (running && !current) play(new Run({ id: running }));
}

async function open() {
  current?.leave();
  setCurrent(null);
  const id = (conversationId = /^#[\da-f-]{36}$/.test(location.hash) ? location.hash.slice(1) : null);
  thread.clear({ welcome: !id });
  shown = new Set();
  pings?.close();
  pings = null;
  setHandoff(null);
  markCurrent();
  composer.focus();
  if (!id) return;
  try {
    await loadMessages(id, `/api/conversations/${id}/messages?order=newest`);
    if (id === conversationId) watch();
  } catch (error) {
    if (id !== conversationId) return;
    if (error.status === 404) return location.replace("#");
    showFault(t(error.status === 401 ? "signed_out" : "load_failed"), open);
  }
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
byId("person").addEventListener("click", askForPerson);
document.documentElement.style.setProperty("--accent", config.colour);
document.documentElement.style.setProperty("--on-accent", config.textColour);

if (config.embedding) {
  if (identity.isKnown && identity.state.conversationId) history.replaceState(null, "", `#${identity.state.conversationId}`);
  document.body.inert = config.embedding.isPreview;
  document.body.classList.toggle("locked-out", !identity.mayChat && !config.embedding.isPreview);
  byId("close").addEventListener("click", () => identity.tell("close"));
  addEventListener("keydown", (event) => event.key === "Escape" && !event.defaultPrevented && identity.tell("close"));
  addEventListener("focus", () => document.activeElement === document.body && composer.focus());
  byId("forget").addEventListener("click", () => identity.forget());
  showAccount();
  offerVerification((email) => {
    thread.append(thread.notice(t("verified", { email })));
    thread.announce(t("verified", { email }));
    showAccount();
    loadHistory();
    watch();
    composer.focus();
  });
}
open();
loadHistory();
