"""Typed Python functions as tools."""

import asyncio
import inspect
import re
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, TypedDict, Unpack, overload, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

from agents.core.context import RunContext

Function = Callable[..., Any]

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@runtime_checkable
class Translatable(Protocol):
    """A text that can be put into the customer's language, such as `chatsite.lib.texts.Text`. `str` gives English."""

    def in_language(self, language: str) -> str: ...


class Refusal(Exception):
    """Raised by a tool to say no. The model reads the code and the message, and can explain them.

    If the customer had confirmed the call, the message is also their receipt.
    """

    def __init__(self, code: str, message: str | Translatable = "", /, **details: Any) -> None:
        self.code, self.message, self.details = code, str(message), details
        self.translatable = message if isinstance(message, Translatable) else None
        super().__init__(self.message or code)


class OutcomeUnknown(Exception):
    """Raised by a tool that cannot tell whether its change was made."""


@dataclass(frozen=True, eq=False)
class Tool:
    """A function that a model may call, with the schema of its arguments. Make one with the `tool` decorator."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON schema of the arguments."""
    function: Function = field(repr=False)
    arguments_model: type[BaseModel] = field(repr=False)
    context_parameter: str | None = None
    read_only: bool = False
    label: str = ""
    """What the customer is told while it runs."""
    describe: Callable[[Any], str | Translatable] | None = None
    """Puts a result into Markdown for the customer, where no model does."""
    confirm: Function | None = field(default=None, repr=False)
    """Makes the tool wait for the customer. Given the tool's arguments, it refuses or says what would happen."""
    facts: Callable[[Any], Any] | None = None
    """Says what a result or a refusal establishes, as `agents.facts.Facts`."""
    cards: Callable[[Any], Iterable[dict[str, Any]]] | None = None
    """Makes what the customer is shown of a result: JSON objects, each with a `kind`."""
    in_sandbox: bool = False
    """It reaches nothing outside the current tenant's rows, so evals may run it."""
    for_guests: bool = False
    """It needs no customer, so a visitor who has not said who they are may use it."""
    on_client: bool = False

    @classmethod
    def of_client(cls, name: str, description: str, parameters: dict[str, Any]) -> "Tool":
        """Make a tool that the client declared and will run itself."""
        return cls(name, description, parameters, dict, _AnyArguments, on_client=True)

    def validate(self, arguments: str) -> dict[str, Any]:
        """Parse the model's JSON into the function's keyword arguments, or raise pydantic's `ValidationError`."""
        values = self.arguments_model.model_validate_json(arguments)
        return {str(spec.alias): getattr(values, slot) for slot, spec in self.arguments_model.model_fields.items()}

    async def __call__(self, context: RunContext, /, **arguments: Any) -> Any:
        return await self.apply(self.function, context, arguments)

    async def apply(self, function: Function, context: RunContext, arguments: dict[str, Any]) -> Any:
        """Call the tool's function or its `confirm`, adding the context. One that is not async runs in a thread."""
        if self.context_parameter:
            arguments = {**arguments, self.context_parameter: context}
        if inspect.iscoroutinefunction(function):
            return await function(**arguments)
        return await asyncio.to_thread(function, **arguments)


class _AnyArguments(BaseModel):
    pass


class Traits(TypedDict, total=False):
    """The keyword arguments of the `tool` decorator. Each sets the field of `Tool` that has its name."""

    name: str
    read_only: bool
    label: str
    describe: Callable[[Any], str | Translatable]
    confirm: Function
    in_sandbox: bool
    for_guests: bool
    facts: Callable[[Any], Any]
    cards: Callable[[Any], Iterable[dict[str, Any]]]


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(**traits: Unpack[Traits]) -> Callable[[Function], Tool]: ...
def tool(function: Function | None = None, /, **traits: Unpack[Traits]) -> Tool | Callable[[Function], Tool]:
    """Make a tool of a function: its docstring is the description, and its signature the schema.

    A parameter of type `RunContext` is filled in by the server and hidden from the model.
    `Annotated[str, "what it is"]` describes any other.
    """

    def build(function: Function) -> Tool:
        given: dict[str, Any] = {**traits}
        tool_name = given.pop("name", function.__name__)
        if not TOOL_NAME.fullmatch(tool_name):
            raise ValueError(f"The tool name {tool_name!r} must be 1 to 64 letters, digits, hyphens or underscores.")
        if not (description := inspect.getdoc(function)):
            raise ValueError(f"The tool {tool_name} needs a docstring, which tells the model when to call it.")
        model, context_parameter = _arguments_model(tool_name, function)
        parameters = _schema_of(model)
        return Tool(tool_name, description, parameters, function, model, context_parameter, **given)

    return build(function) if function else build


def _schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """The schema with its references written out, since some model servers do not follow them."""
    schema = model.model_json_schema(schema_generator=_ShortSchema)
    definitions = schema.pop("$defs", {})
    try:
        written_out: dict[str, Any] = _written_out(schema, definitions)
    except RecursionError:  # A type that contains itself can only be referred to.
        return {**schema, "$defs": definitions}
    return written_out


def _written_out(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_written_out(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    if isinstance(node.get("$ref"), str):
        node = definitions[node["$ref"].rpartition("/")[2]] | {key: node[key] for key in node if key != "$ref"}
    return {key: _written_out(value, definitions) for key, value in node.items()}


class _ShortSchema(GenerateJsonSchema):
    """Leaves out what tells a model nothing, since every call pays for its tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        whole = super().model_schema(schema)
        return {key: value for key, value in whole.items() if key not in ("title", "additionalProperties")}

    def default_schema(self, schema: Any) -> dict[str, Any]:
        """An argument that defaults to `None` is simply optional."""
        whole = super().default_schema(schema)
        if whole.get("default", ...) is not None:
            return whole
        types = [each for each in whole.get("anyOf", ()) if each != {"type": "null"}]
        if len(types) != 1:
            return whole
        return {**types[0], **{key: value for key, value in whole.items() if key not in ("anyOf", "default")}}


def _arguments_model(tool_name: str, function: Function) -> tuple[type[BaseModel], str | None]:
    hints = typing.get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    context_parameter = None
    for name, parameter in inspect.signature(function).parameters.items():
        if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"The parameter {name} of the tool {tool_name} must be a named one with a type.")
        if (hint := hints[name]) is RunContext:
            context_parameter = name
            continue
        for note in getattr(hint, "__metadata__", ()):
            if isinstance(note, str):
                hint = Annotated[hint, Field(description=note)]
        # Aliased, so that a parameter may have a name that pydantic uses itself, like `schema` or `copy`.
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{len(fields)}"] = (Annotated[hint, Field(alias=name)], default)
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    return create_model(tool_name, __config__=config, **fields), context_parameter
