"""Summaries on standard output, for people or as JSON."""

import json
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import typer

from kgbuild.errors import KgbuildError

_PATIENTS_SHOWN = 40


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if isinstance(value, float):
        return f"{value:.4g}" if value < 10 else f"{value:.1f}"
    text = f"{value:,}" if isinstance(value, int) else str(value)
    # A note's escape codes must not reach the terminal.
    return "".join(char if char.isprintable() else " " for char in text)


def _lines(summary: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in summary.items():
        label = f"{indent}{_text(key).replace('_', ' ')}:"
        if value in ({}, [], None):
            continue
        if not isinstance(value, dict):
            yield f"{label} {_text(value)}"
        elif any(isinstance(inner, dict | list) for inner in value.values()):
            yield label
            yield from _lines(value, indent + "  ")
        else:
            yield f"{label} {', '.join(line.replace(': ', ' ', 1) for line in _lines(value))}"


def show(summary: dict[str, Any], as_json: bool) -> None:
    typer.echo(json.dumps(summary, indent=2) if as_json else "\n".join(_lines(summary)))


def show_timeline(timeline: dict[str, Any]) -> None:
    typer.echo(f"\nA model-written note about patient {timeline['patient_id']}:\n")
    typer.echo(textwrap.fill(timeline["text"], 96, initial_indent="  ", subsequent_indent="  "))
    typer.echo("\nIts predicted timeline, earliest first:\n")
    for number, moment in enumerate(timeline["moments"], 1):
        typer.echo(f"  {number:>2}. {_text(moment)}")


def _show_table(title: str, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        *header, title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title)
    )
    for row in rows:
        table.add_row(*map(_text, row))
    # A note's square brackets are not styles.
    Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    ).print(table)


def show_scores(scores: dict[str, Any], as_json: bool) -> None:
    from kgbuild.views.report import cell, tables

    if as_json:
        return show(scores, as_json)
    for title, header, rows in tables(scores):
        _show_table(title, header, (map(cell, row) for row in rows))
    if contradictory := scores.get("contradictory_notes"):
        typer.echo(f"The gold contradicts itself in: {_text(contradictory)}")


def show_explanation(found: dict[str, Any], as_json: bool) -> None:
    if as_json:
        return show(found, as_json)
    first, second = map(_text, found["mentions"])
    typer.echo(
        f"{first} {found['relation']} {second}, with probability {found['probability']:.2f}\n"
    )
    typer.echo("".join(f"  {_text(sentence)}\n" for sentence in found["sentences"]))
    header = ("From", "Relation", "To", "Source", "Points")
    _show_table("The edges that move it most", header, (edge.values() for edge in found["edges"]))
    _show_table(
        "The drafter's strongest features", ("Feature", "Weight"), found["features"].items()
    )


def show_cohort(rows: Sequence[Sequence[str]], as_json: bool) -> None:
    from kgbuild.views.cohort.verdicts import COLUMNS, NO, VERDICTS

    patients = [dict(zip(COLUMNS, row, strict=True)) for row in rows]
    if as_json:
        return typer.echo(json.dumps(patients, indent=2))
    found = [each for each in patients if each["verdict"] != NO][:_PATIENTS_SHOWN]
    columns = ["patient_id", "verdict", "basis", "chain", "first_sentence", "second_sentence"]
    counts = Counter(each["verdict"] for each in patients)
    title = ", ".join(f"{counts[name]:,} {name}" for name in VERDICTS)
    header = [name.replace("_", " ") for name in columns]
    _show_table(title, header, ([each[name] for name in columns] for each in found))
    if len(found) == _PATIENTS_SHOWN:
        typer.echo(f"These are the first {_PATIENTS_SHOWN}. -o FILE writes them all.")


def exit_if_unfinished(generated: dict[str, Any]) -> None:
    if generated.get("failed"):
        reasons = ", ".join(f"{count} {reason}" for reason, count in generated["failures"].items())
        raise KgbuildError(
            f"{generated['remaining']} concepts remain, as requests failed ({reasons}). The "
            "answers so far are kept: run the same command again."
        )
