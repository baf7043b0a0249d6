// Runs AG-UI runs with the official client, so that Node.js starts only once. It prints its port, and answers each
// request that is posted there with what came of the run.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { HttpAgent } from "@ag-ui/client";

async function run({ url, headers, threadId, messages, interrupts, parameters }) {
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
  return { status, events, messages: agent.messages, interrupts: agent.pendingInterrupts };
}

const server = createServer(async (request, response) => {
  try {
    response.end(JSON.stringify(await run(await json(request))));
  } catch (error) {
    response.writeHead(500).end(String(error.stack ?? error));
  }
});
server.listen(0, "127.0.0.1", () => {
  console.log(server.address().port);
  console.log = console.error; // Nobody reads standard output any more.
});
process.stdin.on("end", () => process.exit()).resume(); // The tests have ended.
