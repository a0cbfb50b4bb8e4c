"""The hybrid's rules: read from a file, tried on pairs, and ordered by their accuracy on train."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kgbuild import limits
from kgbuild.errors import KgbuildError
from kgbuild.files import reading
from kgbuild.models.classic import discourse
from kgbuild.models.classic.features import path
from kgbuild.models.classic.parse import Argument, Parsed
from kgbuild.models.classic.specialists import have_one_head
from kgbuild.temporal.labels import Scheme, inverse

BUILT_IN = Path(__file__).with_name("rules.toml")
DECIDING, _FEWEST = 0.8, 5
_OF_A_MENTION = "class type word verb preposition previous role tense time opens factual".split()
_OF_A_PAIR = (
    "scope adjacent between discourse shared_entity same_head same_verb coordinated governs"
).split()
_KEYS = {*_OF_A_PAIR, *(f"{side}.{key}" for side in ("first", "second") for key in _OF_A_MENTION)}
Facts = dict[str, set[str]]


class Rule(NamedTuple):
    """`when` gives, for each key, the values of which one must hold."""

    name: str
    label: str
    when: dict[str, list[str]]
    turned: bool = False
    accuracy: float = 0
    fired: int = 0

    def fits(self, facts: Facts) -> bool:
        return all(not facts[key].isdisjoint(values) for key, values in self.when.items())

    @property
    def decides(self) -> bool:
        return self.accuracy >= DECIDING and self.fired >= _FEWEST


def _rule(name: str, table: Any, file: Path) -> Iterable[Rule]:
    if not isinstance(table, dict) or not isinstance(label := table.pop("label", None), str):
        raise KgbuildError(f'{file}: the rule {name!r} needs a label, such as label = "BEFORE".')
    either, when = table.pop("either_order", False), {}
    for key, value in table.items():
        for full, own in (
            ((f"{key}.{k}", v) for k, v in value.items())
            if isinstance(value, dict)
            else [(key, value)]
        ):
            if full not in _KEYS:
                raise KgbuildError(
                    f"{file}: the rule {name!r} asks for {full!r}. Choose from: "
                    f"{', '.join(sorted(_KEYS))}."
                )
            when[full] = [str(each).lower() for each in (own if isinstance(own, list) else [own])]
    yield Rule(name, label.upper(), when)
    if either:
        yield Rule(f"{name}, turned round", inverse(label.upper()), when, turned=True)


def read_rules(file: Path) -> list[Rule]:
    with reading(file) as stream:
        try:
            tables = tomllib.loads(limits.whole(stream, file))
        except (ValueError, RecursionError) as error:
            raise KgbuildError(f"{file}: not valid TOML. {error}") from None
    return [rule for name, table in tables.items() for rule in _rule(name, table, file)]


def _of_mention(own: Argument) -> Iterable[Iterable[object]]:
    doc, start = own.span.doc, own.span.start
    return (
        [own.kind],
        [own.mention.type],
        [form for token in own.span for form in (token.lemma_, token.text)],
        [own.verb.lemma_],
        own.prepositions[:1],
        doc[max(0, start - 1) : start],
        [own.role],
        [own.context.tense],
        [own.time],
        doc[:1],
        [own.context.factual and not own.context.uncertain],
    )


def facts_of(parsed: Parsed, a: int, b: int) -> tuple[Facts, Facts]:
    """In text order, and with the two mentions' names exchanged."""
    first, second = parsed.arguments[a], parsed.arguments[b]
    apart, steps = second.sentence - first.sentence, path(first, second)
    on_path = {token.dep_ for token in (*steps[0], *steps[2])} if steps else set()
    pair: Sequence[Iterable[object]] = (
        [("same", "neighbouring", "distant")[min(apart, 2)]],
        [b - a == 1],
        discourse.between(first, second),
        discourse.senses(first, second),
        [discourse.share_an_entity(first, second)],
        [have_one_head(parsed, a, b)],
        [not apart and first.verb == second.verb],
        [on_path == {"conj"}],
    )

    def worded(values: Iterable[Iterable[object]]) -> list[set[str]]:
        return [{str(value).lower() for value in own} for own in values]

    shared, sides = worded(pair), [worded(_of_mention(own)) for own in (first, second)]
    both = []
    for one, other in ((0, 1), (1, 0)):
        governs = {str(bool(steps and not steps[2 * one])).lower()}
        facts = dict(zip(_OF_A_PAIR, (*shared, governs), strict=True))
        for side, own in (("first", sides[one]), ("second", sides[other])):
            facts.update(zip((f"{side}.{key}" for key in _OF_A_MENTION), own, strict=True))
        both.append(facts)
    return both[0], both[1]


def firing(rules: Sequence[Rule], parsed: Parsed, a: int, b: int) -> list[Rule]:
    facts = facts_of(parsed, a, b)
    return [rule for rule in rules if rule.fits(facts[rule.turned])]


def ranked(rules: Sequence[Rule], outcomes: Counter[tuple[str, str]], scheme: Scheme) -> list[Rule]:
    """`outcomes` counts each rule's name with the gold labels that it fired on.

    A label that has no fold into the scheme is replaced by the one that is right most often.
    """
    measured = []
    for rule in rules:
        seen = {label: outcomes[rule.name, label] for label in scheme.labels}
        label = scheme.name(rule.label) or max(seen, key=seen.__getitem__)
        fired = sum(seen.values())
        measured.append(
            rule._replace(label=label, accuracy=round(seen[label] / max(1, fired), 3), fired=fired)
        )
    return sorted(measured, key=lambda rule: -rule.accuracy)
