"""Reading one cell. What could mean two things is settled by the rest of the file, or refused."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from orders.data.checks import is_plausible_date

_NOTHING = {"n/a", "#n/a", "null", "none", "nan", "nat", "-", "–", "—", "\\n"}
_TIME = r"(?:(?:[T ]|, ?| at )\d\d?:\d\d.*)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z| ?[+-][\d:]+)?)?")
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.]|\. |年|)(\d\d?)(?:\2|月)(\d\d?)[日.]?{_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_AMOUNT = re.compile(
    r"(-?)(?:[A-Z]{0,3} ?[^\w\s(.,-]|[A-Z]{3}|kr\.?)? ?(-?)([\d.,' ]*\d)(?:[.,]-)? ?(?:[^\w\s%)-]|[A-Z]{3}|kr\.?|zł)?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{2,3})*?(?:[.,' ]\d{3})")
_CLOCK = re.compile(
    r"(?<![\d+:-])(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([AP]M)? ?(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?(?!\d)",
    re.IGNORECASE,
)
# What a spreadsheet would run, and what would be read as an empty cell.
_UNSAFE = rf"'*(?:[=+\-@\t\r]|(?i:{'|'.join(map(re.escape, sorted(_NOTHING)))})$)"
_NEEDS_ESCAPE = re.compile(rf"{_UNSAFE}|'+\d+$")
_ESCAPED = re.compile(rf"'(?={_UNSAFE}|'*\d+$)")
_FORMULA_TEXT = re.compile(r'="(.*)"')
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d\d")
_WHOLE_NUMBER = re.compile(r"([1-9]\d{0,2}(?:[ ,']\d{3})+|\d+)(?:[.,]00?)?")
_EXPONENT = re.compile(r"-?\d(?:[.,]\d+)?[Ee][+-]0?\d")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class FileFault(Exception):
    """A file cannot be imported. The message is shown to the person who brought it."""


class Spelling(NamedTuple):
    """How the file writes dates, decimals and letters, where the user has said so."""

    dates: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = ""


@functools.lru_cache(256)
def name_of(text: str) -> str:
    """Normalise a column's name, so that `Lineitem SKU`, `lineitem_sku` and `lineitemSku` are equal."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def text(cell: str) -> str:
    """A cell's text, without what programs add to keep it from being read as a number or a formula."""
    cell = cell.strip()
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell.strip("\u200b\ufeff\u200e\u200f").replace("\u00a0", " "))
    if cell[:1] == "'":
        return cell[1:] if _ESCAPED.match(cell) else cell
    if cell[:1] == "=" and (quoted := _FORMULA_TEXT.fullmatch(cell)):
        return quoted[1]
    return "" if len(cell) <= 4 and cell.lower() in _NOTHING else cell.replace("\r\n", "\n")


def escaped(value: str) -> str:
    """A cell that is safe in a spreadsheet, and that `text` reads as this value."""
    return f"'{value}" if _NEEDS_ESCAPE.match(value) else value


def unless_rounded(cell: str) -> str | None:
    """An id that the import can do without, so that a file in which a spreadsheet has rounded it is still read."""
    return None if _ROUNDED.fullmatch(cell) else identifier(cell)


def code(cell: str) -> str:
    if _ROUNDED.fullmatch(cell):
        raise ValueError(f"{cell!r} has been rounded by a spreadsheet. Export it again, with the column as text")
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell)


def identifier(cell: str) -> str:
    """An order's number or a customer's id, which a spreadsheet may have formatted as a quantity."""
    cell = code(cell)
    formatted = not cell.isdigit() and _WHOLE_NUMBER.fullmatch(cell)
    return re.sub("[ ,']", "", formatted[1]) if formatted else cell


def email(cell: str) -> str:
    if not re.fullmatch(r"[^@\s]+@[^@\s]+", cell := code(cell)):
        raise ValueError(f"{cell!r} is not an e-mail address")
    return cell.lower()


def flag(cell: str) -> bool:
    answer = re.sub(r"(?<=\d)[.,]0+$", "", unicodedata.normalize("NFKC", cell).casefold()).rstrip(".")
    if answer not in ("1", "true", "yes", "y", "x", "0", "false", "no", "n"):
        raise ValueError(f"{cell!r} is not yes or no")
    return answer in ("1", "true", "yes", "y", "x")


class Reader:
    def __init__(
        self, spelling: Spelling, months: dict[str, int], samples: Callable[[str], Iterable[str]], zone: str = "UTC"
    ) -> None:
        """`samples` gives every cell of a kind, such as `date`. It is used only to settle an ambiguous one."""
        self._spelling, self._months, self._samples = spelling, months, samples
        # UTC is what a shop has until it chooses a zone. The offsets in its own exports are then the better guide.
        self._zone = None if zone == "UTC" else ZoneInfo(zone)
        self._written_date = functools.lru_cache(4096)(self._date)
        self.amount = functools.lru_cache(4096)(self._amount)

    @functools.cached_property
    def has_destinations(self) -> bool:
        """Whether any order in the file says where or how it is sent."""
        return any(self._samples("destination"))

    def moment(self, cell: str) -> datetime:
        """A time. One with no offset is the shop's."""
        written = self._as_written(cell)
        return written if written.tzinfo else written.replace(tzinfo=self._zone or UTC)

    def day_of(self, moment: datetime) -> date:
        return (moment.astimezone(self._zone) if self._zone and moment.tzinfo else moment).date()

    def _as_written(self, cell: str) -> datetime:
        if _ISO.fullmatch(cell):  # The usual spelling, which is quick to read.
            with suppress(ValueError):
                if is_plausible_date(moment := datetime.fromisoformat(cell)):
                    return moment
        return datetime.combine(self._written_date(cell), _time_in(cell))

    def quantity(self, cell: str) -> int:
        if cell.isascii() and cell.isdigit():
            return int(cell[:20])
        if (number := self.amount(cell)) % 1:
            raise ValueError(f"{cell!r} is not a whole number")
        return int(number)

    def _date(self, cell: str) -> date:
        plain = unicodedata.normalize("NFKC", cell)
        if found := _YEAR_FIRST.fullmatch(plain):
            year, month, day = map(int, found.group(1, 3, 4))
        elif found := _YEAR_LAST.fullmatch(plain):
            day, month, year = map(int, found.group(1, 3, 4))
            order = _date_order(plain) or (day == month and "dmy") or self._spelling.dates
            order = order or (self._dotted_date_order if found[2] == "." else self._date_order)
            if not order:
                raise ValueError(f"{cell!r} could have the day or the month first. Say which, with --dates dmy or mdy")
            day, month = (day, month) if order == "dmy" else (month, day)
        elif re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", plain):
            return _SPREADSHEET_EPOCH + timedelta(int(plain[:5]))
        else:
            year, month, day = _worded_date(plain, self._months)
        try:
            if is_plausible_date(read := date(year + 2000 if year < 100 else year, month, day)):
                return read
        except ValueError:
            pass
        raise ValueError(f"{cell!r} is not a date. Write one like 2027-01-31")

    def _amount(self, cell: str) -> Decimal:
        plain = unicodedata.normalize("NFKC", cell).replace("’", "'").replace("−", "-")
        if _EXPONENT.fullmatch(plain):
            return Decimal(plain.replace(",", "."))
        if not (found := _AMOUNT.fullmatch(plain)):
            raise ValueError(f"{cell!r} is not a number")
        digits = found[3].strip()
        mark = _decimal_mark(digits)
        if mark is None and re.fullmatch(r"\d+[.,]\d{3}", digits) and not (mark := self._decimal_mark):
            raise ValueError(f"{cell!r} could hold decimals or thousands. Say which, with --decimal . or --decimal ,")
        whole, _, fraction = digits.rpartition(mark) if mark and mark in digits else (digits, "", "")
        if not (whole.isdigit() or not whole or _GROUPED.fullmatch(whole)) or fraction and not fraction.isdigit():
            raise ValueError(f"{cell!r} is not a number")
        return Decimal(f"{found[1] or found[2]}{''.join(filter(str.isdigit, whole)) or 0}.{fraction or 0}")

    @functools.cached_property
    def _date_order(self) -> str | None:
        return _agreed(map(_date_order, self._samples("date")))

    @functools.cached_property
    def _dotted_date_order(self) -> str:
        """The order of dates with dots. Unless the file shows otherwise, the day is first, as is usual with dots."""
        return next(filter(None, map(_date_order, self._samples("date"))), "dmy")

    @functools.cached_property
    def _decimal_mark(self) -> str | None:
        numbers = (found[3] for cell in self._samples("amount") if (found := _AMOUNT.fullmatch(cell)))
        return self._spelling.decimal or _agreed(map(_decimal_mark, numbers))

    def date(self, cell: str) -> date:
        """The shop's day."""
        return self.day_of(self._as_written(cell))


def _time_in(cell: str) -> time:
    if not (found := _CLOCK.search(cell.replace("\u202f", " "))):
        return time()
    hour, minute, second, half, utc, sign, hours, minutes = found.groups()
    try:
        offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
        zone = timezone(-offset if sign == "-" else offset) if utc or sign else None
        hour = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
        return time(hour, int(minute), int(second or 0), tzinfo=zone)
    except ValueError:  # Such as 24:00. The day is as it is written.
        return time()


def _agreed(readings: Iterable[str | None]) -> str | None:
    found = set(readings) - {None}
    return found.pop() if len(found) == 1 else None


def _date_order(cell: str) -> str | None:
    if not (found := _YEAR_LAST.fullmatch(cell)):
        return None
    return "mdy" if int(found[3]) > 12 else "dmy" if int(found[1]) > 12 else None


def _decimal_mark(number: str) -> str | None:
    """The decimal mark that this number uses, or `None` if it alone does not show that."""
    marks = re.findall("[.,]", number)
    if not marks:
        return None
    if marks.count(marks[-1]) > 1:
        return "," if marks[-1] == "." else "."
    whole, _, fraction = number.rpartition(marks[-1])
    could_group = len(fraction) == 3 and re.fullmatch(r"[1-9]\d{0,2}", whole)
    return None if could_group else marks[-1]


def _worded_date(cell: str, month_names: dict[str, int]) -> tuple[int, int, int]:
    day_part = re.sub(rf"{_TIME}$", "", cell.lower(), count=1)
    months = [month for word in re.findall(r"[^\W\d]+", day_part) if (month := month_names.get(word))]
    numbers = re.findall(r"\d{1,4}", day_part)
    if len(months) != 1 or len(numbers) != 2:
        return 0, 0, 0
    day, year = numbers if len(numbers[0]) < 4 else numbers[::-1]
    return int(year), months[0], int(day)
