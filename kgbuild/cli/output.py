"""Summaries on standard output, for people or as JSON."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

import typer

from kgbuild.errors import KgbuildError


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


def exit_if_unfinished(generated: dict[str, Any]) -> None:
    if generated.get("failed"):
        reasons = ", ".join(f"{count} {reason}" for reason, count in generated["failures"].items())
        raise KgbuildError(
            f"{generated['remaining']} concepts remain, as requests failed ({reasons}). The "
            "answers so far are kept: run the same command again."
        )
