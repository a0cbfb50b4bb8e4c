"""Whether a mention is negated, uncertain, hypothetical or about a relative, and its tense.

The triggers' scopes are found by medspaCy's ConText. Section headings add to what it finds.
"""

import re
import tomllib
import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from kgbuild import imports
from kgbuild.mentions import kinds, sections
from kgbuild.mentions.sentences import sentences_of
from kgbuild.records import Context, Mention
from kgbuild.tables import batched

HISTORY, PAST, ONGOING, PRESENT, FUTURE = "history", "past", "ongoing", "present", "future"
_TOKEN = re.compile(r"\w+(?:['’]t\b)?|[^\w\s-]")
_PAST = re.compile(r"\b(?:was|were|had|did|underwent|began|took|[a-z]{2,}[a-df-z]ed)\b", re.I)
_PRESENT = re.compile(r"\b(?:is|are|has|have|denies|reports|presents|feels|today|now)\b", re.I)
# In a note that also assesses, a plan shows by its verb.
_ORDER = re.compile(
    r"[-*•#\s]*(?:start|begin|obtain|order|check|repeat|schedule|refer|add)\b", re.I
)
# A relative who only tells or brings is not the one who is ill.
_WITNESSES = "reports reported says said states stated noticed noted found called brought".split()
# "No mass on the scan" denies the mass.
_SETTING = re.compile(r"\b(?:on|by|in|at)\s+(?:[\w-]+\s+){0,2}\Z", re.I)
_SETTINGS = (kinds.TEST, kinds.OCCURRENCE)
_OWNERS = "her his their the my".split()
_MENTIONS_AT_ONCE, _REACH = 32, 600


def _words(text: str) -> list[str]:
    return _TOKEN.findall(text.lower().replace("’", "'"))


def _about_relatives() -> Iterator[dict[str, Any]]:
    kin = sections.RELATIVES
    lineage = [f"{side} {who}" for side in ("maternal", "paternal") for who in kin]
    sufferers = [f"in {own} {who}" for own in (*_OWNERS, "a", "") for who in (*kin, *lineage)]
    bystanders = [f"{who} {verb}" for who in kin for verb in _WITNESSES]
    bystanders += [
        f"{w} {own} {who}"
        for w in ("by", "per", "with", "to", "from")
        for own in (*_OWNERS, "")
        for who in kin
    ]
    bystanders += [f"{who} of" for who in ("mother", "father")] + ["relative risk", "relative to"]
    for category, direction, scope, phrases in (
        (
            "family",
            "forward",
            None,
            [*kin, *(f"{who} {comma} who" for who in kin for comma in (",", ""))],
        ),
        ("family", "backward", 8, [*sufferers, *(f"( {who} )" for who in kin)]),
        ("none", "pseudo", None, bystanders),
    ):
        yield {
            "category": category,
            "direction": direction,
            "scope": scope,
            "phrases": "|".join(phrases),
        }


@cache
def _cues() -> list[dict[str, Any]]:
    listed = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
    return [*listed["cues"], *_about_relatives()]


@cache
def _triggers() -> dict[str, list[list[str]]]:
    """By their first word."""
    found = defaultdict[str, list[list[str]]](list)
    for group in _cues():
        for phrase in map(_words, group["phrases"].split("|")):
            found[phrase[0]] += [phrase] if group["category"] != "none" else []
    return dict(found)


def _has_trigger(words: list[str]) -> bool:
    """Most sentences have none, and need not go through ConText."""
    triggers = _triggers()
    return any(
        words[place : place + len(phrase)] == phrase
        for place, word in enumerate(words)
        for phrase in triggers.get(word, ())
    )


@cache
def _context() -> Any:
    with imports.lean():
        import spacy
        from medspacy.context import ConText, ConTextRule

    # It remarks on the kind of rule that we have none of.
    warnings.filterwarnings("ignore", r"\[W036\]", module="medspacy")
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: spacy.tokens.Doc(nlp.vocab, _words(text))
    context = ConText(nlp, rules=None, span_attrs=None, input_span_type="group")
    for group in _cues():
        reach = {"direction": group["direction"], "max_scope": group.get("scope")}
        reach["allowed_types"] = {kind.upper() for kind in group.get("kinds", ())} or None
        phrases = map(str.strip, group["phrases"].split("|"))
        context.add([ConTextRule(phrase, group["category"], **reach) for phrase in phrases])
    return context


def _categories(text: str, start: int, end: int, mentions: Sequence[Mention]) -> list[set[str]]:
    """For a few mentions of one sentence, as ConText's work grows with the square of its input."""
    start, end = max(start, mentions[0].start - _REACH), min(end, mentions[-1].end + _REACH)
    tokens = list(_TOKEN.finditer(text, start, end))
    words = [token[0].lower().replace("’", "'") for token in tokens]
    found: list[set[str]] = [set() for _ in mentions]
    if not _has_trigger(words):
        return found
    context = _context()
    from spacy.tokens import Doc, Span

    doc = Doc(context.nlp.vocab, words, sent_starts=[n == 0 for n in range(len(words))])
    starts, ends = [token.start() for token in tokens], [token.end() for token in tokens]
    spans = []
    for number, mention in enumerate(mentions, 1):
        first, last = bisect_right(ends, mention.start), bisect_left(starts, mention.end)
        if first < last:
            kind = kinds.kind_of(mention.type) or "other"
            spans.append(Span(doc, first, last, kind, span_id=number))
    doc.spans[context.span_group_name] = spans
    for span, modifier in context(doc)._.context_graph.edges:
        found[span.id - 1].add(modifier.category.lower())
    return found


def _with_section(mention: Mention, found: set[str], section: str | None, sentence: str) -> Context:
    kind, ongoing = kinds.kind_of(mention.type), ONGOING in found
    # A plan's problems are real: it is the tests and treatments that have yet to happen.
    planned = section == sections.PLAN or (
        section == sections.ASSESSMENT and bool(_ORDER.match(sentence))
    )
    planned = planned and kind != kinds.PROBLEM and not ongoing
    avoided = section == sections.ALLERGIES and kind != kinds.PROBLEM
    if planned or "hypothetical" in found:
        tense = FUTURE
    elif ongoing or section == sections.MEDICATIONS:
        tense = ONGOING
    elif HISTORY in found or section in (sections.HISTORY, sections.FAMILY):
        tense = HISTORY
    else:
        tense = PRESENT if _PRESENT.search(sentence) else PAST if _PAST.search(sentence) else ""
    return Context(
        "negated" in found,
        "uncertain" in found,
        tense == FUTURE or avoided,
        "family" in found or section == sections.FAMILY,
        tense or None,
        section,
    )


def contexts(text: str, mentions: Sequence[Mention]) -> tuple[Context, ...]:
    """One for each of the mentions, which are in text order."""
    sentences, found = sentences_of(text), []
    in_section = sections.sections(sentences) if mentions else []
    for number, own in groupby(mentions, lambda mention: sentences.number(mention.start)):
        start, end = sentences.span(number)
        opening = text[start : min(end, start + _REACH)]
        for some in batched(own, _MENTIONS_AT_ONCE):
            for mention, categories in zip(some, _categories(text, start, end, some), strict=True):
                lead = _SETTING.search(text, max(start, mention.start - 40), mention.start)
                if mention.kind == "time" or (lead and kinds.kind_of(mention.type) in _SETTINGS):
                    categories.discard("negated")
                found.append(_with_section(mention, categories, in_section[number], opening))
    return tuple(found)
