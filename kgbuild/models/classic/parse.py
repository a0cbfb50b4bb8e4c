"""A note's dependency parse, and what it says of each mention."""

import warnings
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from kgbuild.errors import KgbuildError
from kgbuild.limits import NOTE_CHARACTERS
from kgbuild.mentions import kinds
from kgbuild.mentions.context import contexts
from kgbuild.mentions.sentences import sentences_of
from kgbuild.mentions.ties import expressions
from kgbuild.models.layout import Layout
from kgbuild.records import Context, Dates, Mention

_EVIDENTIAL = {
    *"show reveal report demonstrate complain note find indicate confirm disclose".split()
}
_CORE_ROLES = {
    "nsubj": "arg0",
    "agent": "arg0",
    "nsubjpass": "arg1",
    "dobj": "arg1",
    "attr": "arg1",
    "dative": "arg2",
}
_ROLES = {
    preposition: role
    for role, prepositions in {
        "start": "from since",
        "direction": "to into toward towards",
        "manner": "with by via using through under",
        "time": "during after before until upon following within over",
        "cause": "for because due despite",
        "location": "in at on",
    }.items()
    for preposition in prepositions.split()
}


@cache
def pipeline(name: str) -> Any:
    import spacy

    try:
        with warnings.catch_warnings():
            # spaCy remarks on a pipeline from its next or last minor release, which works.
            warnings.filterwarnings("ignore", r"\[W095\]")
            nlp = spacy.load(name, exclude=["ner"])
    except OSError:
        raise KgbuildError(
            f"The spaCy pipeline {name} is not installed. Run `python -m spacy download {name}`, "
            "or name another with --parser."
        ) from None
    if "parser" not in nlp.pipe_names:
        raise KgbuildError(f"The spaCy pipeline {name} has no parser. Name another with --parser.")
    nlp.max_length = NOTE_CHARACTERS + 1
    return nlp


class Argument(NamedTuple):
    """A mention. `span`, `head` and `verb` are spaCy's. `time` is what a time counts from."""

    mention: Mention
    sentence: int
    span: Any
    head: Any
    verb: Any
    prepositions: list[str]
    role: str
    kind: str
    context: Context
    time: str | None
    days: tuple[object, ...] | None


def _argument(mention: Mention, sentence: int, span: Any, context: Context, time: Any) -> Argument:
    head = conjunct = span.root
    while (
        conjunct.dep_ in ("conj", "appos", "compound")
        and conjunct.pos_ != "VERB"
        and conjunct.head != conjunct
    ):
        conjunct = conjunct.head
    above = [head, *head.ancestors]
    verb = next((token for token in above if token.pos_ in ("VERB", "AUX")), above[-1])
    prepositions = [t.lower_ for t in above[: above.index(verb)] if t.dep_ in ("prep", "agent")]
    # The paper's role labeller is not to be had, so roles come from the parse.
    role = _CORE_ROLES.get(conjunct.dep_) or _ROLES.get(
        prepositions[0] if prepositions else "", "none"
    )
    own = (mention.type or "").lower()
    if mention.kind == "time":
        lasts = own == "duration" or (time and time.anchor is None)
        kind, role = "duration" if lasts else "date", role if role == "start" else "time"
    elif own == "evidential" or head.lemma_.lower() in _EVIDENTIAL:
        kind = "evidential"
    else:
        kind = "department" if own == "clinical_dept" else kinds.kind_of(own) or kinds.OCCURRENCE
    anchor = time and (time.anchor or "duration")
    return Argument(
        mention,
        sentence,
        span,
        head,
        verb,
        prepositions,
        role,
        kind,
        context,
        anchor,
        time and time[2:5],
    )


@lru_cache(maxsize=256)  # Each fold reads the same notes.
def _sentences(parser: str, text: str) -> list[Any]:
    sentences = sentences_of(text)
    # With one space for each line end, offsets hold and the parser sees prose.
    flat = text.translate({ord(char): " " for char in "\r\n\t"})
    spans = map(sentences.span, range(len(sentences.starts)))
    return list(
        pipeline(parser).pipe((flat[start:end] or " " for start, end in spans), batch_size=64)
    )


class Parsed:
    def __init__(self, parser: str, layout: Layout) -> None:
        self.layout, text = layout, layout.text
        self.sentences, starts = _sentences(parser, text), sentences_of(text).starts
        times = [each for each in expressions(text, Dates(), None) if each.named]
        ends = [each.end for each in times]
        self.arguments = []
        for mention, number, context in zip(
            layout.mentions, layout.sentences, contexts(text, layout.mentions), strict=True
        ):
            doc, offset = self.sentences[number], starts[number]
            span = doc.char_span(
                mention.start - offset,
                min(mention.end - offset, len(doc.text)),
                alignment_mode="expand",
            )
            own = (
                times[(first := bisect_left(ends, mention.start + 1)) : first + 1]
                if mention.kind == "time"
                else []
            )
            time = own[0] if own and own[0].start < mention.end else None
            self.arguments.append(_argument(mention, number, span or doc[-1:], context, time))
        places = groupby(range(len(self.arguments)), layout.sentences.__getitem__)
        self.members = {number: list(own) for number, own in places}

    def events(self, sentence: int) -> list[int]:
        return [
            m for m in self.members.get(sentence, ()) if self.arguments[m].mention.kind == "event"
        ]


parsed_of = lru_cache(maxsize=1)(Parsed)
