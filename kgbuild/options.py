"""The stages' options and their defaults, shared by the functions and the commands."""

import os
from dataclasses import dataclass, field

from kgbuild.errors import KgbuildError
from kgbuild.files import StrPath

MAX_EDGES = 64
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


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
    folds: int = 5
    seed: int = 0

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise KgbuildError("--epochs must be at least 1.")
