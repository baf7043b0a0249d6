// Runs one AG-UI run with the official client. Reads the request from standard input, and prints what came of it.
import { readFileSync } from "node:fs";
import { HttpAgent } from "@ag-ui/client";

const { url, headers, threadId, messages, interrupts, parameters } = JSON.parse(readFileSync(0, "utf8"));
const agent = new HttpAgent({ url, headers, threadId, initialMessages: messages });
agent.pendingInterrupts = interrupts;
const events = [];
let status = 200;
try {
  await agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
} catch (error) {
  if (!error.status) throw error;
  status = error.status;
}
console.log(JSON.stringify({ status, events, messages: agent.messages, interrupts: agent.pendingInterrupts }));
