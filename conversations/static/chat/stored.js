// Brings the thread into line with the server's messages. Showing the same ones again changes nothing.
import { card, cardOf, settle, showEnding } from "./cards.js";
import { t } from "./config.js";
import { addDataCards } from "./data_cards.js";
import { endingNotice } from "./endings.js";
import { identity } from "./identity.js";
import { ratingButtons } from "./rating.js";
import * as thread from "./thread.js";
import { leftOver } from "./unsent.js";

const NOTES = { length: "cut_short", unconfirmed: "unconfirmed", content_filter: "unconfirmed", stopped: "stopped" };
export const noteOn = (finishReason) => t(NOTES[finishReason]);

// The keys of messages, and the ids of closed cards, that the server is known to have.
export const arrived = new Set();

// Records that a message has arrived, and removes the copy that was shown as unsent.
function noteArrival(key) {
  arrived.add(key);
  for (const part of thread.partsOf(key)) part.remove();
}

export function conclude(answer, runId, { note, error, finishReason, rating }, retry) {
  if (note) answer.addNote(note, { error, retry: error || finishReason === "stopped" ? retry : null });
  else if (finishReason === "stop") answer.addBlock(ratingButtons(runId, rating));
}

// The id of the running turn, if any. The server reads `runningRunId` before the messages, so they take precedence.
export function runningTurn({ results, runningRunId }) {
  const running = results.find(({ runStatus }) => runStatus === "running");
  return running?.runId ?? (results.some(({ runId }) => runId === runningRunId) ? null : runningRunId);
}

// `messages` are the latest first. Returns the replies and notices that are new on screen.
export function showStored(messages, { isRunning, onDecide, onRetry }) {
  const news = [];
  for (const message of messages) {
    const { id, role, runId, clientId, approval } = message;
    const order = Number(id);
    if (approval) settle(stateOf(approval, isRunning));
    if (message.ending) showEnding(message.ending); // Its card may be on an earlier page.
    if (clientId) noteArrival(clientId);
    if (approval && approval.status !== "pending") noteArrival(approval.approvalId);
    if (!runId) {
      if (!thread.has(`message:${id}`)) news.unshift(thread.put(`message:${id}`, fromStaff(message)));
      thread.place(`message:${id}`, order);
      continue;
    }
    if (role === "user") {
      if (!thread.has(`question:${runId}`)) thread.put(`question:${runId}`, thread.question(message.text));
      thread.place(`question:${runId}`, order);
    }
    // What a turn says is drawn from its events if it is running, or was followed while it ran.
    if (thread.has(`answer:${runId}`)) thread.place(`answer:${runId}`, order + 0.5);
    else if (message.runStatus !== "running" && !thread.has(`message:${id}`)) {
      const asked = messages.find((other) => other.role === "user" && other.runId === runId);
      const answer = storedAnswer(message, isRunning, onDecide);
      if (!thread.partsOf(runId).length) concludeStored(answer, message, asked, onRetry);
      answer.node.dataset.run = runId;
      if (!answer.isEmpty) thread.put(`message:${id}`, answer.node);
      thread.place(`message:${id}`, order + 0.5);
    }
  }
  thread.arrange();
  return news;
}

// A decision may still be on its way from this tab, and a confirmed action is under way while its turn runs.
function stateOf(approval, isRunning) {
  const isSent = approval.status === "pending" && leftOver()?.approvalId === approval.approvalId;
  return isSent || (approval.status === "approved" && isRunning) ? { ...approval, status: "deciding" } : approval;
}

function storedAnswer({ role, text, approval, cards, runId }, isRunning, onDecide) {
  const answer = new thread.Answer();
  if (cards.length) addDataCards(answer, cards, runId);
  if (role === "assistant" && text) answer.addText(text);
  if (role === "approval" && !cardOf(approval.approvalId)) answer.addCard(card(stateOf(approval, isRunning), onDecide));
  answer.finish();
  return answer;
}

function concludeStored(answer, message, asked, onRetry) {
  const error = ["failed", "interrupted"].includes(message.runStatus);
  if (error && !asked) return answer.addNote(t("no_reply"));
  const ending = { ...message, error, note: error ? t("failed") : noteOn(message.finishReason) };
  conclude(answer, message.runId, ending, asked && (() => onRetry(asked.text)));
}

function fromStaff(message) {
  if (message.ending && message.ending.state !== "replaced") identity.tell("replied", { id: message.id });
  if (message.ending) return endingNotice(message.ending);
  if (message.role !== "staff") return thread.notice(t(`notice_${message.notice}`, { name: message.author }) ?? message.text);
  identity.tell("replied", { id: message.id });
  return thread.staffReply(message);
}
