"""A shop's own site for the widget to sit on. It is `localhost`, while the chat is at 127.0.0.1."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAYS = {
    "data-token": '<script src="{script}" data-token="{token}"></script>',
    "data-token only when signed in": '<script src="{script}" {attribute}></script>',
    "data-token-url": '<script src="{script}" data-token-url="/token"></script>',
    "function": """<script src="{script}"></script>
        <script>Chatsite.identify(async () => {{
          const response = await fetch("/token");
          if (!response.ok) throw new Error();
          return response.text();
        }})</script>""",
    "string": """<script src="{script}"></script>
        <script>"{token}" ? Chatsite.identify("{token}") : Chatsite.identify(null)</script>""",
}


class Store(ThreadingHTTPServer):
    """`token` is that of whoever is signed in. The page at /plain has no widget."""

    daemon_threads = True

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), _Pages)
        self.url, self.script = f"http://localhost:{self.server_port}", f"{site}/widget/demo.js"
        self.way, self.token, self.token_answer = "data-token-url", "", None
        self.attributes = 'lang="en"'
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def page(self, path):
        attribute = f'data-token="{self.token}"' if self.token else ""
        way = '<script src="{script}"></script>' if self.way == "no token" else WAYS[self.way]
        tag = way.format(script=self.script, token=self.token, attribute=attribute)
        return f"""<!doctype html><html {self.attributes}><meta name="viewport" content="width=device-width">
            <title>Shop</title>
            <main><h1>Shop</h1><a href="/plain">Basket</a></main>{"" if path == "/plain" else tag}"""

    def visit(self, page, path="/"):
        page.goto(self.url + path)
        return page.frame_locator("iframe")


class _Pages(BaseHTTPRequestHandler):
    def do_GET(self):
        store = self.server
        is_token = self.path == "/token"
        status, body = (store.token_answer or (200, store.token)) if is_token else (200, store.page(self.path))
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


def stored(page):
    """All that the widget keeps, but for flags such as whether this tab has it open."""
    values = page.evaluate("[...Object.values(localStorage), ...Object.values(sessionStorage)]")
    return [value for value in values if not all(isinstance(field, bool) for field in json.loads(value).values())]
