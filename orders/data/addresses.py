"""A shipping address, field by field."""

from typing import Annotated

from msgspec import Meta, Struct

from orders.data.checks import check_text, is_short_and_plain

MAX_PART_CHARACTERS = 300

Part = Annotated[str, Meta(max_length=MAX_PART_CHARACTERS)] | None


class AddressData(Struct, omit_defaults=True, gc=False):
    """An address is always replaced whole, so that no part of an old one survives."""

    name: Part = None
    line1: Part = None
    line2: Part = None
    city: Part = None
    region: Part = None
    postcode: Part = None
    country: Annotated[str, Meta(max_length=10, description="Two letters, such as US.")] | None = None

    def __post_init__(self) -> None:
        for name in self.__struct_fields__:
            if (text := getattr(self, name)) is not None and not _is_tidy(text):
                check_text(name, text, MAX_PART_CHARACTERS)
                setattr(self, name, " ".join(text.split()) or None)
        if self.country:
            if not (len(self.country) == 2 and self.country.isascii() and self.country.isalpha()):
                raise ValueError("`country` must be a code of two letters, such as US")
            self.country = self.country.upper()

    @property
    def parts(self) -> dict[str, str]:
        """The fields that are filled in."""
        return {name: text for name in self.__struct_fields__ if (text := getattr(self, name))}

    @property
    def short_parts(self) -> dict[str, str]:
        """The fields that the model may read. A long one is a message, and no part of an address."""
        return {name: text for name, text in self.parts.items() if is_short_and_plain(text)}

    def is_same_place(self, other: "AddressData") -> bool:
        """Whether both lead to one door, whatever a shop's system did to the case and the spaces."""
        same_name = not (self.name and other.name) or _bare(self.name) == _bare(other.name)
        names = ("line1", "line2", "city", "postcode")
        return same_name and all(_bare(getattr(self, name)) == _bare(getattr(other, name)) for name in names)

    @property
    def one_line(self) -> str:
        town = f"{self.city}, {self.region}" if self.city and self.region else self.city or self.region
        town = f"{town} {self.postcode}" if town and self.postcode else town or self.postcode
        return ", ".join(filter(None, (self.name, self.line1, self.line2, town, self.country)))


def _is_tidy(text: str) -> bool:
    """Whether a part can be stored as it is. No white space but the plain space is printable."""
    return 0 < len(text) <= MAX_PART_CHARACTERS and text.isprintable() and "  " not in text and text == text.strip()


def _bare(text: str | None) -> str:
    return "".join((text or "").casefold().split())
