"""A real SMTP server on a free port."""

import ssl
import subprocess
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.processes.services import free_port


class MailServer:
    """Refuses recipients whose address begins with `nobody`. With a password, it wants a login.

    `refusals` maps MAIL, RCPT or DATA to the answer that the command gets every time.
    """

    def __init__(self, password=None, **options):
        self.port, self.received, self._password, self._options = free_port(), [], password, options
        self._controller, self.refusals = None, {}

    def start(self):
        login = {"authenticator": self._check_login, "auth_require_tls": False} if self._password else {}
        self._controller = Controller(self, "127.0.0.1", self.port, **login, **self._options)
        self._controller.start()
        return self

    def stop(self, *exception):
        if self._controller:
            self._controller.stop()
        self._controller = None

    __enter__, __exit__ = start, stop

    def to(self, address):
        return [message for message in self.received if message["To"] == address]

    def _check_login(self, server, session, envelope, mechanism, login):
        return AuthResult(success=login.password.decode() == self._password, handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):
        if "MAIL" in self.refusals:
            return self.refusals["MAIL"]
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if "RCPT" in self.refusals:
            return self.refusals["RCPT"]
        if address.startswith("nobody"):
            return f"550 {address} is unknown"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if "DATA" in self.refusals:
            return self.refusals["DATA"]
        self.received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


def tls_context(folder):
    """For the server. Clients trust it with SSL_CERT_FILE set to `folder/cert.pem`."""
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = "-addext subjectAltName=DNS:localhost -keyout key.pem -out cert.pem"
    subprocess.check_call(["openssl", *request.split(), *files.split()], cwd=folder, stderr=subprocess.DEVNULL)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context
