"""A network between a browser and the site, which a test can break."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.target = ("127.0.0.1", int(site.rpartition(":")[2]))
        self.url = f"http://localhost:{self.server_address[1]}"
        self.is_cut, self.connections = False, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def cut(self):
        """Ends every connection, and each new one until `mend`."""
        self.is_cut = True
        for connection in list(self.connections):
            connection.end()

    def mend(self):
        self.is_cut = False

    def stall(self):
        """The open streams stay open, and carry nothing more."""
        for connection in list(self.connections):
            connection.is_stalled = connection.is_stream


class _Connection(socketserver.BaseRequestHandler):
    is_stalled = is_stream = False

    def handle(self):
        with socket.create_connection(self.server.target) as self.site:
            self.server.connections.append(self)
            if not self.server.is_cut:
                threading.Thread(target=self._pump, args=(self.site, self.request), daemon=True).start()
                self._pump(self.request, self.site)
            self.server.connections.remove(self)

    def _pump(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(65536):
                self.is_stream |= b"text/event-stream" in data[:1000]
                if not self.is_stalled:
                    sink.sendall(data)
        self.end()

    def end(self):
        for end in (self.request, self.site):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
