"""A note's timeline as a list of moments."""

from kgbuild.records import NoteGraph
from kgbuild.temporal.closure import Closure


def moments(graph: NoteGraph) -> list[list[str]]:
    """The words of the mentions that happen together, earliest first."""
    words = {mention.id: mention.words(graph.text) for mention in graph.mentions}
    return [[words[m] for m in moment] for moment in Closure(graph.timeline).moments(list(words))]
