"""A model's server in a process of its own. It sends each reply at once, which is the hardest way to take it."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self


class Reply(NamedTuple):
    pieces: list[str]
    calls: list[tuple[str, list[str]]]
    """Each with its name and the pieces of its arguments."""
    is_reasoning: bool = False
    is_error: bool = False


class StandInModel:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "replies"
        self._folder.mkdir()
        command = [sys.executable, __file__, self._folder]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.address = f"127.0.0.1:{self._process.stdout.readline().strip()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()

    def will(self, provider: str, replies: list[Reply]) -> None:
        """Give these in turn, and repeat the last."""
        for path in self._folder.iterdir():
            path.unlink()
        for number, reply in enumerate(replies):
            if reply.is_error:
                status, body = 400, json.dumps({"error": {"message": "".join(reply.pieces)}})
            else:
                status, body = 200, _FORMATS.get(provider, _completions)(reply)
            (self._folder / f"{number:03}.{status}").write_text(body)


def _events(events: list[dict[str, Any]]) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def _completions(reply: Reply) -> str:
    deltas: list[dict[str, Any]] = [{"content": piece} for piece in reply.pieces]
    if reply.is_reasoning:
        deltas = [{"reasoning_details": [{"text": piece}]} for piece in reply.pieces] + [{"content": "Hello."}]
    for index, (name, pieces) in enumerate(reply.calls):
        deltas += [{"tool_calls": [{"index": index, "function": {"name": name, "arguments": p}}]} for p in pieces]
    return _events([*({"choices": [{"delta": delta}]} for delta in deltas), {"choices": [{"finish_reason": "stop"}]}])


def _responses(reply: Reply) -> str:
    kind = "response.reasoning_text.delta" if reply.is_reasoning else "response.output_text.delta"
    events: list[dict[str, Any]] = [{"type": kind, "delta": piece} for piece in reply.pieces]
    for name, pieces in reply.calls:
        item = {"type": "function_call", "name": name, "arguments": "".join(pieces)}
        events.append({"type": "response.output_item.done", "item": item})
    return _events([*events, {"type": "response.completed"}])


def _ollama(reply: Reply) -> str:
    messages: list[dict[str, Any]] = [{"thinking" if reply.is_reasoning else "content": p} for p in reply.pieces]
    messages += [{"tool_calls": [{"function": {"name": name, "arguments": "".join(p)}}]} for name, p in reply.calls]
    return "".join(f"{json.dumps({'message': message})}\n" for message in messages) + '{"done":true}\n'


_FORMATS = {"openai-responses": _responses, "ollama": _ollama}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        path, *later = sorted(Path(sys.argv[1]).iterdir())
        body = path.read_bytes()
        if later:
            path.unlink()
        self.send_response(int(path.suffix[1:]))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    def handle_error(self, *arguments: object) -> None:
        """Chatsite hangs up on a reply that runs on."""


if __name__ == "__main__":
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()  # Until the search ends, however it ends.
    os._exit(0)
