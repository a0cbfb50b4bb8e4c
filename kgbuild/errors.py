"""The one error that is the user's to fix."""


class KgbuildError(Exception):
    """A message that names the cause, the place and the fix, and never quotes a note."""
