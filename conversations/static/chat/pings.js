// Runs `onChange` when the server says so, one run at a time. Polling covers a socket that is down or has missed a ping.
const POLL = 10_000;

export function listen(path, onChange, { token = () => null, polls }) {
  let [socket, pause, running, again, closed] = [null, 500, false, false, false];

  async function check() {
    if ((again = running)) return;
    running = true;
    await onChange().catch(() => {});
    running = false;
    if (again && !closed) check(); // Once closed, the page may be showing another conversation.
  }

  function connect() {
    if (closed) return;
    socket = new WebSocket(location.origin.replace("http", "ws") + path, ["chatsite", token()].filter(Boolean));
    socket.onopen = socket.onmessage = () => {
      pause = 500;
      check();
    };
    socket.onclose = () => setTimeout(connect, (pause = Math.min(pause * 2, 60_000)));
  }

  const timer = setInterval(() => polls() && check(), POLL);
  connect();
  return {
    check,
    close() {
      closed = true;
      clearInterval(timer);
      socket.close();
    },
  };
}
