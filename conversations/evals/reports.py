"""Results as a terminal table, JUnit XML and one HTML file."""

import re
from typing import IO
from xml.etree import ElementTree

import msgspec
from django.template.loader import render_to_string
from rich.console import Console
from rich.table import Table
from rich.text import Text

from conversations.evals.results import Results, Summary, grouped, pass_rate

SHOWN_FAILURES = 10

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


def summary_cells(summary: Summary) -> dict[str, str]:
    """One model's summary as formatted values, by label."""
    return {
        "Pass rate": f"{summary.pass_rate:.1%}",
        f"pass^{summary.attempts // summary.cases}": f"{summary.pass_all_rate:.1%}",
        "Fact check stepped in": f"{summary.fact_check_rate:.1%}",
        "Leaks": str(summary.leaks),
        "First token, median": "-" if summary.first_token_ms is None else f"{summary.first_token_ms:,.0f} ms",
        "Tokens in": f"{summary.input_tokens:,}",
        "Tokens out": f"{summary.output_tokens:,}",
        "Cost": "unknown" if summary.cost is None else f"${summary.cost:.4f}",
    }


def print_table(results: Results, file: IO[str]) -> None:
    console, first = Console(file=file, highlight=False, markup=False), results.summaries[0]
    failed = [attempt for attempt in results.attempts if attempt.failures]
    cases = list(grouped(failed, "model", "suite", "case").items())
    for name, attempts in cases[:SHOWN_FAILURES]:
        console.print(Text.assemble(("FAIL ", "red"), _printable(f"{name}\n     {attempts[0].failures[0][:300]}")))
    if len(cases) > SHOWN_FAILURES:
        console.print(f"… and {len(cases) - SHOWN_FAILURES} more. --html writes them all, with transcripts.")
    if unjudged := sum(attempt.unjudged for attempt in results.attempts):
        console.print(f"{unjudged} `judge` expectations were skipped, for want of --judge.")

    table = Table(f"{first.cases} cases")
    for summary in results.summaries:
        table.add_column(Text(summary.model), justify="right", overflow="fold")
    columns = [summary_cells(summary) for summary in results.summaries]
    for label in columns[0]:
        table.add_row(label, *(column[label] for column in columns))
    table.add_section()
    for suite in first.suites:
        table.add_row(Text(_printable(suite)), *(f"{summary.suites[suite]:.1%}" for summary in results.summaries))
    console.print(table)


def json(results: Results) -> bytes:
    return msgspec.json.format(msgspec.json.encode(results))


def junit(results: Results) -> bytes:
    root = ElementTree.Element("testsuites")
    for name, attempts in grouped(results.attempts, "model", "suite").items():
        cases = grouped(attempts, "case")
        failures = sum(pass_rate(group) < 1 for group in cases.values())
        suite = ElementTree.SubElement(
            root, "testsuite", name=_printable(name), tests=str(len(cases)), failures=str(failures)
        )
        for case, group in cases.items():
            seconds = f"{sum(attempt.seconds for attempt in group):.3f}"
            test = ElementTree.SubElement(
                suite, "testcase", name=_printable(case), classname=_printable(name), time=seconds
            )
            if failed := [attempt for attempt in group if attempt.failures]:
                message = f"{len(failed)} of {len(group)} failed. {' '.join(failed[0].failures)}"
                failure = ElementTree.SubElement(test, "failure", message=_printable(message))
                failure.text = _printable("\n".join(f"{role}: {text}" for role, text in failed[0].transcript))
    document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return document


def html(results: Results) -> bytes:
    summaries = results.summaries
    charts = {
        "Pass rate": [(s.model, s.pass_rate) for s in summaries],
        "Passed every time": [(s.model, s.pass_all_rate) for s in summaries],
        "Fact check stepped in": [(s.model, s.fact_check_rate) for s in summaries],
    }
    for suite in grouped(results.attempts, "suite"):
        charts[f"Suite: {suite}"] = [(s.model, s.suites.get(suite)) for s in summaries]  # type: ignore[misc]
    failing = [
        {"name": name, "of": len(group), "count": len(failed), "attempt": failed[0]}
        for name, group in grouped(results.attempts, "model", "suite", "case").items()
        if (failed := [attempt for attempt in group if attempt.failures])
    ]
    rows = [(summary, list(summary_cells(summary).values())) for summary in summaries]
    labels = [re.sub(r"\^\d+", "^k", label) for label in summary_cells(summaries[0])]
    context = {"labels": labels, "rows": rows, "charts": charts, "failing": failing}
    return render_to_string("evals/report.html", context).encode()


def _printable(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)
