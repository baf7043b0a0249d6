"""Fetches pages as a crawler should: within robots.txt (RFC 9309), and no sooner than the site asks."""

import asyncio
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

import httpx
from protego import Protego

from agents.knowledge.importing.documents import MAX_BYTES, Unreadable
from chatsite.web import outbound

USER_AGENT = "Chatsite"
MAX_ADDRESS = 1000
MAX_REDIRECTS = 5
PAGE_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 500_000
ROBOTS_BYTES = 500 * 1024
LONGEST_CRAWL_DELAY = 60

_SIGN_IN_PATH = re.compile(
    r"/(?:password|(?:wp-|customer_)?log[-_]?[io]n|sign[-_]?in|sso|o?auth2?|authorize|(?:customer_)?authentication"
    r"|my-account|anmelden|connexion|inloggen|accedi|iniciar-sesion)(?:\.\w+)?(?:/|$)",
    re.IGNORECASE,
)
_SIGN_IN_HOST = re.compile(r"(?:login|signin|sso|auth|accounts?)\.")
_CLOSED_PATH = re.compile(r"/(?:maintenance|coming-soon|opening-soon|404|503)(?:\.\w+)?/?$", re.IGNORECASE)


class Gone(Unreadable):
    """The page no longer exists, so its article is to be removed."""


class Disallowed(Unreadable):
    """The site does not want the page crawled."""


class Unavailable(Unreadable):
    """The site is down or out of reach, which says nothing about the page."""


class Busy(Unavailable):
    """The site asks to be tried later: in `seconds`, if it says when."""

    def __init__(self, reason: str, seconds: float | None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class _Refused(Unreadable):
    """The server answered, but not with the page."""


class Fetched(NamedTuple):
    url: httpx.URL
    """The address after redirects."""
    content_type: str
    charset: str | None
    data: bytes


class Fetcher:
    def __init__(self) -> None:
        self.crawl_delay = 0.0
        self._robots: dict[str, Protego] = {}
        self._asking_for_robots = asyncio.Lock()

    @property
    def may_hurry(self) -> bool:
        """Whether robots.txt has been read, and asks for no delay between pages."""
        return bool(self._robots) and not self.crawl_delay

    async def get(self, address: str, *, is_crawled: bool) -> Fetched:
        """Fetch a page, or raise `Unreadable`. robots.txt governs what is crawled, not an address that a user gave."""
        fetched = await self._follow(address, is_crawled=is_crawled)
        _check_destination(httpx.URL(address), fetched.url)
        return fetched

    async def _follow(self, address: str, *, is_crawled: bool) -> Fetched:
        first = url = _checked(address)
        for _ in range(MAX_REDIRECTS + 1):
            if is_crawled:
                await self._check_robots(url)
            if isinstance(answer := await _request(url), Fetched):
                return answer
            url = _checked(answer, url)
            _check_sign_in(first, url)
        raise _Refused(f"It redirects more than {MAX_REDIRECTS} times.")

    async def _check_robots(self, url: httpx.URL) -> None:
        location = str(url.join("/robots.txt"))
        async with self._asking_for_robots:
            if location not in self._robots:
                self._robots[location] = await self._read_robots(location)
        rules = self._robots[location]
        self.crawl_delay = max(self.crawl_delay, min(rules.crawl_delay(USER_AGENT) or 0, LONGEST_CRAWL_DELAY))
        if not rules.can_fetch(str(url), USER_AGENT):
            raise Disallowed(f"The site's robots.txt does not allow {USER_AGENT} to read it.")

    async def _read_robots(self, location: str) -> Protego:
        """A file that is missing allows everything. While one cannot be reached, nothing may be crawled."""
        try:
            data = (await self._follow(location, is_crawled=False)).data
        except Unavailable as error:
            error.args = (f"The site's robots.txt cannot be read. {error}",)
            raise
        except Unreadable:
            data = b""
        return Protego.parse(data[:ROBOTS_BYTES].decode("utf-8-sig", "replace"))


def _checked(address: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        url = base.join(address) if base else httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and len(address) <= MAX_ADDRESS:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise Unreadable(f"{address[:100]} is not an http or https address of up to {MAX_ADDRESS:,} characters.")


async def _request(url: httpx.URL) -> Fetched | str:
    """Return the page, or the location that it redirects to."""
    client = outbound.Client(max_bytes=MAX_BYTES)
    try:
        async with (
            asyncio.timeout(PAGE_SECONDS) as deadline,
            client.stream("GET", url, headers={"User-Agent": USER_AGENT}) as response,
        ):
            if response.has_redirect_location:
                return response.headers["location"]
            _check_status(response)
            data, ends_at = bytearray(), deadline.when() or 0
            async for chunk in response.aiter_bytes():
                data += chunk
                deadline.reschedule(ends_at + len(data) / SLOWEST_BYTES_A_SECOND)
    except outbound.TooLarge:
        raise Unreadable(f"It is over {MAX_BYTES // 2**20} MB.") from None
    except (httpx.HTTPError, TimeoutError) as error:
        raise Unavailable(f"{(str(error) or 'It took too long').removesuffix('.')}.") from None
    return Fetched(url, response.headers.get("content-type", "").lower(), response.charset_encoding, bytes(data))


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    answered = f"The server answered {status}."
    if status in (429, 503):
        raise Busy(answered, seconds_to_wait(response.headers))
    if status >= 500:
        raise Unavailable(answered)
    if status in (404, 410):
        raise Gone(answered)
    if status in (401, 403):
        raise _Refused(f"{answered} The page needs a sign-in, or the site blocks crawlers.")
    if not response.is_success:
        raise _Refused(answered)


def seconds_to_wait(headers: httpx.Headers) -> float | None:
    """Read `Retry-After`. A date in it counts from the server's own clock."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    if (moment := _timestamp(value)) is None:
        return None
    return max(moment - (_timestamp(headers.get("date", "")) or time.time()), 0)


def _timestamp(date: str) -> float | None:
    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError):
        return None


def _check_sign_in(asked: httpx.URL, reached: httpx.URL) -> None:
    by_path = _SIGN_IN_PATH.search(reached.path) and not _SIGN_IN_PATH.search(asked.path)
    by_host = _SIGN_IN_HOST.match(reached.host) and reached.host != asked.host
    if by_path or by_host:
        raise Unreadable(f"It redirects to a password or sign-in page, {reached.copy_with(query=None)}.")


def _check_destination(asked: httpx.URL, reached: httpx.URL) -> None:
    """Refuse a page that stands in for the one that was asked for, since it would replace that one's article."""
    if _CLOSED_PATH.search(reached.path) and not _CLOSED_PATH.search(asked.path):
        raise Unreadable(f"It redirects to a notice that the page is unavailable, {reached}.")
    is_home = reached.host == asked.host and reached.raw_path == b"/"
    if is_home and not re.fullmatch(r"/(?:index\.\w+)?", asked.path):
        raise Unreadable("It redirects to the site's home page.")
