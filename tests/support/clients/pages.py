"""Admin forms as a browser holds them: opened once, edited, and sent with every field that the page had."""

import html
import re
from html.parser import HTMLParser

BROWSER = {"Sec-Fetch-Mode": "navigate"}


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._open = [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self.forms.append({})
        elif tag == "option" and self._open and "selected" in given:
            self.forms[-1][self._open].append(given["value"])
        elif not name or not self.forms or "disabled" in given or "__prefix__" in name:
            return
        elif tag in ("select", "textarea"):
            self._open, self.forms[-1][name] = name, []
        elif tag == "input" and given.get("type") in ("checkbox", "radio"):
            if "checked" in given:
                self.forms[-1].setdefault(name, []).append(given.get("value", "on"))
        elif tag == "input" and given.get("type") == "hidden":
            self.forms[-1].setdefault(name, []).append(given.get("value") or "")
        elif tag == "input":
            self.forms[-1][name] = [given.get("value") or ""]

    def handle_data(self, text):
        if self._open and self.lasttag == "textarea":
            self.forms[-1][self._open] = [text.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


class Page:
    def __init__(self, client, path, response=None):
        self.client, self.path, self.response = client, path, response or client.get(path)
        (parser := _Forms()).feed(self.response.text)
        posting = [form for form in parser.forms if "csrfmiddlewaretoken" in form]
        self.fields = max(posting, key=len, default={})

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", self.response.text)).split())

    def send(self, **typed):
        """The page that the browser then shows. `None` unticks a box."""
        data = {name: value for name, value in (self.fields | typed).items() if value is not None}
        response = self.client.post(self.path, data=data, headers=BROWSER)
        if not response.is_redirect:
            return Page(self.client, self.path, response)
        flash = f"; messages={response.cookies['messages']}" if "messages" in response.cookies else ""
        path = response.headers["location"]
        return Page(self.client, path, self.client.get(path, headers={"Cookie": self.client.headers["Cookie"] + flash}))

    def reject(self, *rows, answer="Sorry, it is too late.", **fields):
        """Rejects requests from their list, through the page that asks for a confirmation."""
        return self.act("reject", *rows, **fields).send(answer=answer)

    def act(self, action, *rows, **fields):
        return self.send(action=action, index=0, _selected_action=[row.pk for row in rows], **fields)
