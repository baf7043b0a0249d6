// Ties the page together. The open conversation's id is the URL's fragment.
import { Api, Refused, readEvents } from "./api.js";
import { Composer } from "./composer.js";
import { byId } from "./dom.js";
import { loadHistory, markCurrent } from "./history.js";
import { strings } from "./strings.js";
import * as thread from "./thread.js";

const config = JSON.parse(byId("chat-config").textContent);
const api = new Api(config.csrfToken);
const composer = new Composer({ maxLength: config.maxLength, onSend: send, onStop: () => turn?.abort() });

const NOTES = { length: strings.cutShort, unconfirmed: strings.unconfirmed, content_filter: strings.unconfirmed };

let conversationId = null;
let turn = null;

async function send(text) {
  if (turn) return;
  const [asked, answer, own] = [thread.question(text), new thread.Answer(), new AbortController()];
  const started = performance.now();
  let [firstToken, stored, ending] = [null, false, null];
  thread.append(asked, answer.node);
  turn = own;
  composer.busy = true;
  try {
    const response = await api.request("/api/chat", { body: { message: text, conversationId }, signal: own.signal });
    for await (const { type, data } of readEvents(response)) {
      if (turn !== own) return;
      if (type === "conversation") {
        stored = true;
        remember(data.conversationId);
      } else if (type === "tool") {
        answer.addTool(config.toolLabels[data.tool] ?? strings.working);
      } else if (type === "delta") {
        firstToken ??= performance.now();
        answer.addText(data.text);
      } else if (type === "done") {
        ending = { note: NOTES[data.finishReason], usage: data.usage };
      } else if (type === "error") {
        ending = { note: data.message, error: true };
      }
    }
  } catch (error) {
    ending ??= own.signal.aborted ? { note: strings.stopped, stopped: true } : { note: explain(error, stored), error: true };
  }
  if (turn !== own) return;
  turn = null;
  composer.busy = false;

  const { note, error, stopped, usage } = ending ?? { note: strings.interrupted, error: true };
  const retry = () => {
    if (!stored) [asked, answer.node].forEach((node) => node.remove());
    composer.focus();
    send(text);
  };
  thread.announce(`${answer.finish()} ${note ?? ""}`);
  if (note) answer.addNote(note, { error, retry: error || stopped ? retry : null });
  if (usage && config.showFigures) {
    const since = (time) => Math.round((time ?? performance.now()) - started);
    answer.addNote(strings.figures(since(firstToken), since(null), usage));
  }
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
    const answer = new thread.Answer();
    const items = message.role === "user" ? [thread.question(message.text)] : [answer.node];
    if (message.role !== "user") answer.addText(message.text);
    answer.finish();
    const endsTurn = (messages[index + 1]?.runId ?? laterRunId) !== message.runId;
    const { running, stopped } = { running: message.runStatus === "running", stopped: message.runStatus === "stopped" };
    const error = ["failed", "interrupted"].includes(message.runStatus);
    const note = error ? strings.failed : stopped ? strings.stopped : running ? strings.stillAnswering : NOTES[message.finishReason];
    if (!endsTurn || !note) return items;
    const asked = messages.find(({ role, runId }) => role === "user" && runId === message.runId);
    const isLatest = !laterRunId && index === messages.length - 1;
    answer.addNote(note, { error, retry: isLatest && asked && (error || stopped) ? () => send(asked.text) : null });
    return [...new Set([...items, answer.node])];
  });
}

async function loadMessages(id, link, laterRunId) {
  const page = await api.page(link);
  if (id !== conversationId) return;
  const messages = page.results.toReversed();
  thread.prepend(...stored(messages, laterRunId));
  byId("earlier").hidden = !page.next;
  byId("earlier").onclick = () => loadMessages(id, page.next, messages[0].runId);
}

async function open() {
  const leaving = turn;
  turn = null;
  leaving?.abort();
  composer.busy = false;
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
