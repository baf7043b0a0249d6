"""A shop's web site, for the help centre to import from."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: str | bytes = ""
    status: int = 200
    headers: dict | None = None


def article(title, text=None):
    text = text or f"This page says all that our customers need to know about {title}, and a little more besides."
    return Reply(f"<html><body><main><h1>{title}</h1><p>{text}</p></main></body></html>")


def plain(text):
    return Reply(text, headers={"Content-Type": "text/plain"})


def redirect(location):
    return Reply(status=302, headers={"Location": location})


class Website(ThreadingHTTPServer):
    """`pages` maps a path to a reply, or to a list of replies, of which the last repeats."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url, self.pages, self.visits = f"http://{self.host}", {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def sitemap(self, *paths, at="/sitemap.xml", is_index=False):
        root, entry = ("sitemapindex", "sitemap") if is_index else ("urlset", "url")
        entries = "".join(f"<{entry}><loc>{self.url}{path}</loc></{entry}>" for path in paths)
        self.pages[at] = Reply(f"<{root}>{entries}</{root}>", headers={"Content-Type": "application/xml"})
        return self.url + at

    def publish(self, *paths, **options):
        """Add an article at each path, titled by its last part, and a sitemap of them."""
        self.pages |= {path: article(path.rpartition("/")[2]) for path in paths}
        return self.sitemap(*paths, **options)

    def times_of(self, path):
        return [moment for visited, moment in self.visits if visited == path]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.visits.append((self.path, time.monotonic()))
        reply = self.server.pages.get(self.path, Reply(status=404))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **(reply.headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
