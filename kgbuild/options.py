"""The stages' options and their defaults, shared by the functions and the commands."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from kgbuild.errors import KgbuildError
from kgbuild.files import StrPath

MAX_EDGES = 64
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
GRAPH_FORMATS = ("pyg", "graphml", "turtle")
NOTE_FORMATS = ("jsonl", "csv", "brat", "i2b2", "anafora")
FORMATS = (*GRAPH_FORMATS, *NOTE_FORMATS, "triplets", "neo4j-import")
SYSTEMS = ("gnn", "layered", "hybrid")


def one_of(what: str, given: str, valid: Sequence[str]) -> None:
    if given not in valid:
        raise KgbuildError(f"There is no {what} {given!r}. Choose from: {', '.join(valid)}.")


@dataclass(frozen=True)
class EndpointOptions:
    llm: str | None = None
    prompt: StrPath | None = None
    limit: int | None = None
    trusted: bool = False
    cache: StrPath | None = None
    concurrency: int = 16
    timeout: float = 300
    retries: int = 3
    wait: float = 20
    ca_file: StrPath | None = None
    api_key: str | None = field(default_factory=lambda: os.getenv("KGBUILD_API_KEY"), repr=False)

    def __post_init__(self) -> None:
        if self.concurrency < 1 or self.timeout <= 0 or min(self.limit or 0, self.retries) < 0:
            raise KgbuildError(
                "--concurrency and --timeout must be above 0, and --limit and --retries not below."
            )


@dataclass(frozen=True)
class TrainingOptions:
    encoder: str = DEFAULT_ENCODER
    epochs: int = 8
    close_epochs: int | None = None
    folds: int = 2
    seed: int = 0
    from_scratch: bool = False
    unlabelled: StrPath | None = None
    labels: str | None = None
    drafter: str | None = None
    parser: str = "en_core_web_sm"
    rules: StrPath | None = None
    checkpoint: StrPath | None = None

    def __post_init__(self) -> None:
        if self.epochs < 1 or (self.close_epochs or 0) < 0:
            raise KgbuildError("--epochs must be at least 1, and --close-epochs at least 0.")
        one_of("set of labels", self.labels or "three", ("three", "corpus"))
        one_of("drafter", self.drafter or "words", ("words", *SYSTEMS[1:]))


@dataclass(frozen=True)
class ReadingOptions:
    """For notes in a table, its columns. For any note, what 03/04/2024 means."""

    text_column: str | None = None
    patient_column: str | None = None
    note_column: str | None = None
    date_column: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        one_of("order of dates", self.date_order or "dmy", ("dmy", "mdy"))
