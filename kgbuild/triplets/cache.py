"""Raw replies, one file each, so that a killed run keeps them and workspaces can share them."""

import json
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgbuild import files
from kgbuild.records import Reply


class ReplyCache:
    """Keyed by the endpoint and the whole request: concept, model, prompt and settings."""

    def __init__(self, folder: Path, url: str) -> None:
        self._folder, self._url = folder, url

    def _path(self, request: dict[str, Any]) -> Path:
        return self._folder / f"{files.digest(self._url, request)}.json"

    def get(self, request: dict[str, Any]) -> Reply | None:
        try:
            return Reply(**json.loads(self._path(request).read_bytes())["reply"])
        except (FileNotFoundError, ValueError):
            return None

    def put(self, concept: str, request: dict[str, Any], reply: Reply) -> None:
        entry = {"concept": concept, "model": request["model"], "reply": reply._asdict()}
        with files.new_file(self._path(request)) as scratch:
            scratch.write_text(json.dumps(entry), encoding="utf-8")


def remove_replies(folder: Path, concepts: Container[str]) -> int:
    """Those about any of these names, and any that a killed run left half written."""
    count = 0
    for file in (*folder.glob("*.json"), *folder.glob(f"{files.PARTIAL}*")):
        with suppress(ValueError, KeyError, TypeError):
            if file.suffix != ".json" or json.loads(file.read_bytes())["concept"] in concepts:
                file.unlink()
                count += 1
    return count
