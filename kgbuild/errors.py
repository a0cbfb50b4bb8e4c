"""The errors that are the user's to fix."""

from typing import Any

_NAMED = 20


class KgbuildError(Exception):
    """A message that names the cause, the place and the fix, and never quotes a note."""


class NotesSetAside(KgbuildError):
    """Some notes could not be read. All the rest are done, as `summary` says."""

    def __init__(self, problems: list[str], summary: dict[str, Any]) -> None:
        more = [f"`kgbuild status` lists all {len(problems)}."] if problems[_NAMED:] else []
        opening = f"Set aside {len(problems)} that could not be read. The other notes are done."
        super().__init__("\n".join([opening, *problems[:_NAMED], *more]))
        self.problems, self.summary = problems, summary
