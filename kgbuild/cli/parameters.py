"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
Llm = Annotated[
    str | None, Option(envvar="KGBUILD_LLM", help="The model's name. Default: the first listed.")
]
Prompt = Annotated[Path | None, Option(envvar="KGBUILD_PROMPT", help="Your own prompt file.")]
Limit = Annotated[int | None, Option(help="Ask about at most this many new concepts.")]
Trusted = Annotated[
    bool,
    Option(
        "--trusted",
        envvar="KGBUILD_TRUSTED",
        help="Let a remote endpoint see unlinked mentions, which may hold names.",
    ),
]
Cache = Annotated[
    Path | None, Option(envvar="KGBUILD_REPLIES", help="A folder of replies to share.")
]
Concurrency = Annotated[int, Option(envvar="KGBUILD_CONCURRENCY", help="Requests in flight.")]
Timeout = Annotated[float, Option(envvar="KGBUILD_TIMEOUT", help="Seconds to wait for a reply.")]
Retries = Annotated[int, Option(envvar="KGBUILD_RETRIES", help="Further tries for each request.")]
Wait = Annotated[float, Option(envvar="KGBUILD_WAIT", help="Seconds to wait for a loading server.")]
CaFile = Annotated[
    Path | None, Option(envvar="KGBUILD_CA_FILE", help="A private CA's certificate, in PEM.")
]
TextColumn = Annotated[
    str | None, Option(envvar="KGBUILD_TEXT_COLUMN", help="In a table of notes.")
]
PatientColumn = Annotated[str | None, Option(envvar="KGBUILD_PATIENT_COLUMN", help="Likewise.")]
NoteColumn = Annotated[str | None, Option(envvar="KGBUILD_NOTE_COLUMN", help="Likewise.")]
DateColumn = Annotated[str | None, Option(envvar="KGBUILD_DATE_COLUMN", help="Likewise.")]
DateOrder = Annotated[
    str | None, Option(envvar="KGBUILD_DATE_ORDER", help="'dmy' or 'mdy': what 03/04/2024 means.")
]
SYSTEM = Option(help="gnn, layered or hybrid.")
Encoder = Annotated[str, Option(envvar="KGBUILD_ENCODER", help="A Hugging Face name or a folder.")]
Folds = Annotated[int, Option(help="For the out-of-fold scores that the last layer learns from.")]
FromScratch = Annotated[
    bool, Option("--from-scratch", help="Start from the base encoder, not the bundled model's.")
]
Labels = Annotated[str | None, Option(help="'three' (BEFORE, OVERLAP, AFTER) or 'corpus'.")]
Drafter = Annotated[str | None, Option(help="Of the patient graph: words, layered or hybrid.")]
Parser = Annotated[
    str, Option(envvar="KGBUILD_PARSER", help="The spaCy pipeline, for layered and hybrid.")
]
Rules = Annotated[Path | None, Option(help="More rules for hybrid, in TOML.")]
Checkpoint = Annotated[Path | None, Option(help="A folder to resume from, which is then kept.")]
