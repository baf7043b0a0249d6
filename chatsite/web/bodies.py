"""Decodes a JSON request body into a typed struct, or raises a `Problem` that says what is wrong."""

from typing import TypeVar

import msgspec
from django.http import HttpRequest

from chatsite.web.problems import invalid

T = TypeVar("T")


def parse(request: HttpRequest, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(request.body, type=shape)
    except msgspec.ValidationError as error:
        raise invalid(f"{error}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise invalid(f"The body is not valid JSON in UTF-8: {cause}.") from None
