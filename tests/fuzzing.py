"""The parsers' fuzz targets. Each takes bytes, and raises if the parser crashes or contradicts itself.

    pip install atheris
    python -m tests.fuzzing TARGET CORPUS_FOLDER -max_total_time=600

Put an input that fails in tests/data/fuzz/TARGET/, where the tests run it.
"""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

TARGETS = {}


def target(function):
    TARGETS[function.__name__] = function
    return function


def text_of(data):
    return data.decode(errors="replace").replace("\0", "")


def read_stream(form, pieces):
    """The updates with their text joined up, or the failure."""
    from agents.core import ModelSpec, ProviderError, TextDelta, ToolCall
    from agents.providers import framing, ollama
    from agents.providers.openai import chunks, responses

    kind = {"completions": chunks.ChunkReader, "responses": responses._Reader, "ollama": ollama._Reader}[form]
    reader, splitter = kind(ModelSpec("x")), framing.Lines() if form == "ollama" else framing.Events()
    try:
        events = [
            event for piece in [*pieces, framing.END_OF_STREAM] for event in splitter.feed(piece) if event.strip()
        ]
        updates = [update for event in events for update in reader.read(event)] + reader.finish()
    except ProviderError as error:
        return error.code
    calls = [(update.name, update.arguments) for update in updates if type(update) is ToolCall]
    assert all(type(name) is str and type(arguments) is str for name, arguments in calls)
    return "".join(update.text for update in updates if type(update) is TextDelta), calls, updates[-1].reason


@target
def streams(data):
    for form in ("completions", "responses", "ollama"):
        assert read_stream(form, [data]) == read_stream(form, [data[at : at + 7] for at in range(0, len(data), 7)])


@target
def facts(data):
    from benchmarks.claims import after_lookup, through_gate

    question, _, reply = text_of(data).rpartition("\x1f")
    order = (
        '{"order_number":"ORD-1001","status":"shipped","shipped_at":"2026-12-30","carrier":"UPS","total":"73.50",'
        '"currency":"USD","tracking_number":"1Z5R27D9","items":[{"name":"Kettle","quantity":2,"price":"36.75"}]}'
    )

    evidence = after_lookup(question, order)
    shown, fault = through_gate(evidence, [reply])
    assert reply.startswith(shown) and (fault or shown == reply)
    assert through_gate(evidence, [reply[at : at + 3] for at in range(0, len(reply), 3)])[1] == fault


@target
def orders(data):
    from agents.facts.reading.lexicon import month_names
    from orders.files.reading import read_orders
    from orders.files.tables.cells import FileFault, Spelling

    with tempfile.NamedTemporaryFile() as file, suppress(FileFault):
        Path(file.name).write_bytes(data)
        list(read_orders(Path(file.name), Spelling(), month_names()))


@target
def suites(data):
    from conversations.evals.suite import SuiteError, parse_suite

    with suppress(SuiteError):
        parse_suite(data, "file", "name")


@target
def typed_text(data):
    from django.core.exceptions import ValidationError

    from agents.knowledge.search.subjects import subjects_in
    from agents.knowledge.search.terms import Stemmed
    from chatsite.lib.cards import mask_cards
    from chatsite.lib.rates import Rate
    from chatsite.tenants.models.storefront import as_origin
    from conversations.models import hours
    from orders import numbers

    text = text_of(data)
    assert mask_cards(masked := mask_cards(text)) == masked
    for language in ("en", "de", "ko"):
        subjects_in(stemmed := Stemmed(text, language))
        stemmed.terms()
    if numbers.is_plausible(text):
        assert numbers.meant(text, [text]) == [text]
    for parse in (hours.parse, Rate.parse):
        with suppress(ValueError):
            parse(text)
    with suppress(ValidationError):
        assert not set(as_origin(text)) & set(" ;,'\n")


if __name__ == "__main__":
    import atheris
    import django
    from django.core.management import call_command

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    with atheris.instrument_imports(include=["agents", "orders", "conversations", "chatsite"]):
        django.setup()
        call_command("migrate", verbosity=0)
        (chosen := TARGETS[sys.argv.pop(1)])(b"")
    atheris.Setup(sys.argv, chosen)
    atheris.Fuzz()
