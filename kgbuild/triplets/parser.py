"""Triplets out of a model's reply, one by one, so that a broken one costs only itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from kgbuild.records import Triplet
from kgbuild.triplets.predicates import RELATED, meaning

LONGEST_NAME = 200
_BODY = r'(?:"[^"\n]*"|[^\[\]\n])*+'
# A bracket that opens a triplet, its fields, perhaps a list as its tail, and the closing bracket.
_GROUP = re.compile(rf"\[(?!\s*(?:\[|$))({_BODY})(?:\[({_BODY})\]?[ \t]*)?(\])?")
_FIELD = re.compile(r"""\s*+(?:"([^"]*)"|“([^”]*)”|'([^']*)')\s*,|([^,]*),""")


def _fields(body: str) -> list[str]:
    return ["".join(parts).strip() for parts in _FIELD.findall(body + ",")]


def _names(parts: list[str], known: Callable[[str], bool]) -> list[str]:
    """Unquoted commas may be inside one name or between several. The vocabulary decides."""
    whole = ", ".join(parts)
    if len(parts) == 1 or known(whole):
        return [whole]
    return parts if all(map(known, parts)) else []


def _triplets(body: str, listed: str | None, known: Callable[[str], bool]) -> Iterator[Triplet]:
    fields = _fields(body)
    if listed is not None:
        if len(fields) == 3 and not fields[2]:
            yield from (Triplet(fields[0], fields[1], tail) for tail in _fields(listed))
    elif len(fields) == 3:
        yield Triplet(*fields)
    else:
        places = [i for i in range(1, len(fields) - 1) if meaning(fields[i])[0] != RELATED]
        for place in places if len(places) == 1 else ():
            for head in _names(fields[:place], known):
                for tail in _names(fields[place + 1 :], known):
                    yield Triplet(head, fields[place], tail)


def parse(
    reply: str, tally: Counter[str], known: Callable[[str], bool] = lambda name: False
) -> list[Triplet]:
    """The whole triplets in a reply. Every bracketed group is counted in `tally`."""
    triplets = []
    for line in re.sub(r"(?s)<think>.*?(?:</think>|$)", "", reply).split("\n"):
        groups = list(_GROUP.finditer(line))
        if not groups and line.count(",") == 2 and line.rstrip().endswith("]"):
            tally["malformed"] += 1
        for group in groups:
            found = list(_triplets(group[1], group[2], known)) if group[3] else []
            whole = [t for t in found if all(0 < len(part) <= LONGEST_NAME for part in t)]
            tally["parsed" if whole else "malformed"] += 1
            triplets += whole
    return triplets
