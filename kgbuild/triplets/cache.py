"""Raw replies, one file each, so that a killed run keeps them and workspaces can share them."""

import json
from pathlib import Path
from typing import Any

from kgbuild import files
from kgbuild.triplets.endpoint import Reply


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
