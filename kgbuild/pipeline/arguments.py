"""What the public functions take and return."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kgbuild.files import StrPath

Paths = StrPath | Sequence[StrPath]
Summary = dict[str, Any]


def paths_of(paths: Paths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths or ()))
