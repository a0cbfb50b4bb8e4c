"""The arguments and options that commands share."""

from collections.abc import Callable
from dataclasses import fields
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from kgbuild.files import StrPath

Command = Callable[..., None]
Notes = Annotated[
    list[Path] | None,
    Argument(help="Files or folders of notes, in any format. With none, relinks the workspace."),
]
Workspace = Annotated[
    Path, Option("--workspace", "-w", envvar="KGBUILD_WORKSPACE", help="The workspace folder.")
]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON.")]
Knowledge = Annotated[
    str | None,
    Option(envvar="KGBUILD_KNOWLEDGE", metavar="PACK", help="A pack from `index`, or 'starter'."),
]
Model = Annotated[
    str | None,
    Option(envvar="KGBUILD_MODEL", metavar="DIR", help="A model from `train`, or 'bundled'."),
]
Linker = Annotated[
    str | None, Option(envvar="KGBUILD_LINKER", help="'kgbuild' (the default) or 'scispacy'.")
]
Overrides = Annotated[
    Path | None, Option(envvar="KGBUILD_OVERRIDES", help="A CSV with the columns text and cui.")
]
NEO4J = Option(
    envvar="KGBUILD_NEO4J", metavar="URI", help="Its password goes in KGBUILD_NEO4J_PASSWORD."
)
ENDPOINT = Option(
    envvar="KGBUILD_ENDPOINT",
    metavar="URL",
    help="An OpenChat-compatible server. A key goes in KGBUILD_API_KEY.",
)
DATE_ORDER = Option(envvar="KGBUILD_DATE_ORDER", help="'dmy' or 'mdy': what 03/04/2024 means.")
SYSTEM = Option(help="gnn, layered or hybrid.")


def _of_a_site(name: str, help: str) -> dict[str, Any]:
    return {name: Option(envvar=f"KGBUILD_{name.upper()}", help=help)}


# For the fields of the classes in `kgbuild.options`, which give their types and defaults.
_FIELDS = {
    **_of_a_site("text_column", "In a table of notes."),
    **_of_a_site("patient_column", "Likewise."),
    **_of_a_site("note_column", "Likewise."),
    **_of_a_site("date_column", "Likewise."),
    "date_order": DATE_ORDER,
    **_of_a_site("llm", "The model's name. Default: the first listed."),
    **_of_a_site("prompt", "Your own prompt file."),
    "limit": Option(help="Ask about at most this many new concepts."),
    "trusted": Option(
        "--trusted",
        envvar="KGBUILD_TRUSTED",
        help="Let a remote endpoint see unlinked mentions, which may hold names.",
    ),
    "cache": Option(envvar="KGBUILD_REPLIES", help="A folder of replies to share."),
    **_of_a_site("concurrency", "Requests in flight."),
    **_of_a_site("timeout", "Seconds to wait for a reply."),
    **_of_a_site("retries", "Further tries for each request."),
    **_of_a_site("wait", "Seconds to wait for a loading server."),
    **_of_a_site("ca_file", "A private CA's certificate, in PEM."),
    **_of_a_site("encoder", "A Hugging Face name or a folder."),
    "epochs": Option(help="Passes over the notes."),
    "close_epochs": Option(
        help="For a second encoder, of asked pairs. Default: 3 on a small corpus."
    ),
    "folds": Option(help="For the out-of-fold scores that the last layer learns from."),
    "seed": Option(help="The same seed gives the same model."),
    "from_scratch": Option(
        "--from-scratch", help="Start from the base encoder, not the bundled model's."
    ),
    "labels": Option(help="'three' (BEFORE, OVERLAP, AFTER) or 'corpus'."),
    "drafter": Option(help="Of the patient graph: words, layered or hybrid."),
    **_of_a_site("parser", "The spaCy pipeline, for layered and hybrid."),
    "rules": Option(help="More rules for hybrid, in TOML."),
    "checkpoint": Option(help="A folder to resume from, which is then kept."),
}


def taking(*groups: Any) -> Callable[[Command], Command]:
    """Spells out a command's `**options`, since typer reads only a signature."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        for field in (field for group in groups for field in fields(group)):
            if field.name in _FIELDS:
                kind = Path | None if field.type == StrPath | None else field.type
                shape = {
                    "default": field.default,
                    "annotation": Annotated[kind, _FIELDS[field.name]],
                }
                own.append(Parameter(field.name, Parameter.KEYWORD_ONLY, **shape))
        command.__signature__ = Signature(own)  # type: ignore[attr-defined]
        return command

    return decorate
