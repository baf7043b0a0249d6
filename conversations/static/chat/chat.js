// Ties the page together. The open conversation's id is the URL's fragment.
import { Api, Refused } from "./api.js";
import { card, lockCards, settle } from "./cards.js";
import { Composer } from "./composer.js";
import { byId } from "./dom.js";
import { loadHistory, markCurrent } from "./history.js";
import { ratingButtons } from "./rating.js";
import { Run, newKey } from "./runs.js";
import { strings } from "./strings.js";
import * as thread from "./thread.js";

const config = JSON.parse(byId("chat-config").textContent);
const api = new Api(config.csrfToken);
const composer = new Composer({ maxLength: config.maxLength, onSend: send, onStop: () => current?.stop() });

const NOTES = {
  length: strings.cutShort,
  unconfirmed: strings.unconfirmed,
  content_filter: strings.unconfirmed,
  stopped: strings.stopped,
};

let conversationId = null;
let current = null;

function setCurrent(run) {
  current = run;
  composer.busy = !!run;
  lockCards(!!run);
}

function send(text, key = newKey()) {
  if (current) return;
  const asked = thread.question(text);
  const run = new Run(api, { path: "/api/chat", body: { message: text, conversationId }, key });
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
  play(new Run(api, { path: `/api/approvals/${approvalId}`, body: { approve } }));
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
      else if (type === "tool") answer.addTool(config.toolLabels[data.tool] ?? strings.working);
      else if (type === "approval") answer.addCard(card(data, decide));
      else if (type === "receipt") settle(data);
      else if (type === "done") ending = { ...data, note: NOTES[data.finishReason] };
      else if (type === "error") ending = { note: data.message, error: true };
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
  if (ending.finishReason === "stop" && config.showFigures && firstToken && run.path) {
    const since = (time) => Math.round(time - started);
    answer.addNote(strings.figures(since(firstToken), since(performance.now()), ending.usage));
  }
}

function conclude(answer, runId, { note, error, finishReason, rating }, retry) {
  if (note) answer.addNote(note, { error, retry: error || finishReason === "stopped" ? retry : null });
  else if (finishReason === "stop") answer.addBlock(ratingButtons(api, runId, rating));
}

function explain(error, stored) {
  if (!(error instanceof Refused)) return stored ? strings.interrupted : strings.offline;
  return [401, 403].includes(error.status) ? strings.signedOut : error.message || strings.failed;
}

function remember(id) {
  if (id !== conversationId) history.replaceState(null, "", `#${id}`);
  conversationId = id;
  loadHistory(api);
}

// Builds the items of stored messages, oldest first. How a turn ended is shown after its last message.
function stored(messages, laterRunId) {
  return messages.flatMap((message, index) => {
    const { role, runId, runStatus } = message;
    const answer = new thread.Answer();
    if (role === "assistant") answer.addText(message.text);
    if (role === "approval") answer.addCard(card(message.approval, decide));
    answer.finish();
    if ((messages[index + 1]?.runId ?? laterRunId) !== runId && runStatus !== "running") {
      const error = ["failed", "interrupted"].includes(runStatus);
      const asked = messages.find((other) => other.role === "user" && other.runId === runId);
      const retry = !laterRunId && index === messages.length - 1 && asked && (() => send(asked.text));
      conclude(answer, runId, { ...message, error, note: error ? strings.failed : NOTES[message.finishReason] }, retry);
    }
    return [...(role === "user" ? [thread.question(message.text)] : []), ...(answer.isEmpty ? [] : [answer.node])];
  });
}

async function loadMessages(id, link, laterRunId) {
  const page = await api.page(link);
  if (id !== conversationId) return;
  // What the running turn has said so far arrives with its events.
  const running = !laterRunId && page.runningRunId;
  const messages = page.results.filter(({ role, runId }) => runId !== running || role === "user").reverse();
  thread.prepend(...stored(messages.map((message) => (message.runId === running ? { ...message, runStatus: "running" } : message)), laterRunId));
  byId("earlier").hidden = !page.next;
  byId("earlier").onclick = () => loadMessages(id, page.next, messages[0].runId);
  if (running && !current) play(new Run(api, { id: running }));
}

async function open() {
  current?.leave();
  setCurrent(null);
  const id = (conversationId = /^#[\da-f-]{36}$/.test(location.hash) ? location.hash.slice(1) : null);
  thread.clear({ welcome: !id });
  markCurrent();
  composer.focus();
  if (!id) return;
  try {
    await loadMessages(id, `/api/conversations/${id}/messages?order=newest`);
  } catch (error) {
    if (id !== conversationId) return;
    if (error.status === 404) return location.replace("#");
    const answer = new thread.Answer();
    thread.append(answer.node);
    answer.addNote(error.status === 401 ? strings.signedOut : strings.loadFailed, { error: true, retry: open });
  }
}

addEventListener("hashchange", open);
byId("new-chat").addEventListener("click", () => {
  history.pushState(null, "", location.pathname);
  open();
});
for (const chip of document.querySelectorAll(".chip")) {
  chip.addEventListener("click", () => {
    composer.focus();
    send(chip.textContent);
  });
}
open();
loadHistory(api);
