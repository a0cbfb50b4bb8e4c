"""The evaluate stage."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from kgbuild import files, models, progress
from kgbuild.errors import KgbuildError
from kgbuild.graph.merged import Sources
from kgbuild.linking import stage
from kgbuild.models.corpus import Corpus, text_digest
from kgbuild.models.prediction import finder_of, model_of, predict_note
from kgbuild.notes.jsonl import attributes_by_mention
from kgbuild.records import RELATION_TO, Event, Link, LinkedNote, Mention, Note, Prediction
from kgbuild.temporal import measures, patients
from kgbuild.temporal.closure import Closure
from kgbuild.temporal.labels import LABELS, Scheme
from kgbuild.temporal.pairs import gold_labels, gold_pairs
from kgbuild.temporal.scores import Counts, Scorer, precision_recall, summary
from kgbuild.workspace import Workspace

# Whether each is a mean over labels.
MEASURES = {"given_pairs": True, "timeline": True, "closure": False}
_BINS = 10
log = logging.getLogger(__name__)


def _gold_for(note: Note, pairs: Sequence[Link], scheme: Scheme) -> tuple[list[Link], list[Link]]:
    gold = gold_labels(note, scheme)
    known = [link for link in pairs if link[:2] in gold]
    return [Link(*link[:2], gold[link[:2]]) for link in known], known  # type: ignore[index]


def count(note: Note, pairs: Sequence[Link], timeline: Sequence[Link]) -> dict[str, Counts]:
    """For each of `MEASURES`. `pairs` are the answers for the gold pairs."""
    scorer = Scorer(note)
    return {
        "given_pairs": scorer.given(*_gold_for(note, pairs, Scheme())),
        "timeline": scorer.timeline(timeline),
        "closure": scorer.of(measures.i2b2(note.links, timeline)),
    }


def stacked(notes: Iterable[dict[str, Counts]]) -> dict[str, Counts]:
    found = defaultdict(list)
    for own in notes:
        for name, counts in own.items():
            found[name].append(counts)
    return {name: np.stack(counts) for name, counts in found.items()}


def _summaries(notes: Iterable[dict[str, Counts]]) -> dict[str, Any]:
    return {
        name: summary(counts, MEASURES.get(name, False)) for name, counts in stacked(notes).items()
    }


def _majority(notes: Sequence[Note]) -> dict[str, Any]:
    """The commonest label for every pair, and from each mention to the next."""
    golds = Counter(
        labels.get(p) for n in notes for labels in [gold_labels(n)] for p in gold_pairs(n)
    )
    label = max(LABELS, key=golds.__getitem__)
    scores = _summaries(
        count(
            n,
            [Link(*p, label) for p in gold_pairs(n)],
            [Link(a.id, b.id, label) for a, b in pairwise(n.mentions)],
        )
        for n in notes
    )
    given = {key: scores["given_pairs"][key] for key in ("macro_f1", "accuracy")}
    return {
        "label": label,
        **given,
        "timeline": scores["timeline"]["macro_f1"],
        "closure": scores["closure"]["f1"],
    }


def _calibration(answers: Iterable[tuple[Link, bool]]) -> dict[str, Any]:
    bins = defaultdict(list)
    for link, right in answers:
        bins[min(_BINS - 1, int(_BINS * (link.probability or 0)))].append((link.probability, right))
    means = {number: 100 * np.array(own).mean(0) for number, own in sorted(bins.items())}
    rows = [
        {"claimed": float(a), "right": float(b), "pairs": len(bins[n])}
        for n, (a, b) in means.items()
    ]
    gap = sum(abs(row["claimed"] - row["right"]) * row["pairs"] for row in rows)
    return {"error": gap / max(1, sum(row["pairs"] for row in rows)), "bins": rows}


def _attributes(entries: Sequence[tuple[LinkedNote, Prediction]]) -> dict[str, Any]:
    """Negation and the relations to the note's dates, as far as the corpus has labels for them."""
    events: list[tuple[Event, dict[str, str]]] = []
    for linked, made in entries:
        gold = attributes_by_mention(linked.note)
        events += [
            (e, gold.get(e.mention, {}))
            for e in patients.timeline([(linked, made)]).events
            if e.kind == "event"
        ]
    found: dict[str, Any] = {}
    said = [(event.context.negated, own.get("polarity") == "NEG") for event, own in events]
    if negated := sum(truth for _, truth in said):
        scores = precision_recall(sum(map(all, said)), sum(flag for flag, _ in said), negated)
        found["negation"] = {**scores, "mentions": negated}
    for name in RELATION_TO.values():
        if outcomes := Counter((own[name], getattr(e, name)) for e, own in events if name in own):
            ((commonest, most),) = Counter(truth for truth, _ in outcomes.elements()).most_common(1)
            right, total = sum(n for (a, b), n in outcomes.items() if a == b), outcomes.total()
            majority = {"label": commonest, "accuracy": 100 * most / total}
            found[name] = {"accuracy": 100 * right / total, "events": total, "majority": majority}
    return found


def _matched(gold: Sequence[Mention], found: Sequence[Mention]) -> tuple[int, int, int]:
    return len(measures.matches(gold, found)), len(found), len(gold)


def _raw_text(
    workspace: Workspace, notes: Sequence[Note], chosen: dict[str, str]
) -> dict[str, Any]:
    """The same notes with no mentions given."""
    stage.unchanged(workspace)
    choices, sources = json.dumps(workspace.settings["linking"]), Sources(workspace.answers())
    model, spans, counts = models.load(chosen["name"]), defaultdict(list), []
    for note in progress.track(notes, "From raw text", len(notes)):
        bare = note._replace(mentions=(), links=(), pairs=(), attributes=(), annotated=False)
        ((linked, _),) = stage.link_notes(choices, finder_of(chosen), [(bare, "")])
        found, made = linked.note.mentions, predict_note(model, linked, sources.graph(linked))
        paired = measures.matches(note.mentions, found)
        spans["mentions"].append((len(paired), len(found), len(note.mentions)))
        typed = sum(m.id in paired and paired[m.id].type == m.type for m in found)
        spans["typed_mentions"].append((typed, len(found), len(note.mentions)))
        for kind in ("event", "time"):
            sides = ([m for m in own if m.kind == kind] for own in (note.mentions, found))
            spans[f"{kind}s"].append(_matched(*sides))
        ids = {m.id: paired[m.id].id if m.id in paired else f"\0{m.id}" for m in found}
        timeline = [Link(ids[a], ids[b], label) for a, b, label, _ in made.timeline]
        times = {m.id for m in note.mentions if m.kind == "time"}
        times.update(ids[m.id] for m in found if m.kind == "time")
        between_events = (
            [x for x in links if times.isdisjoint(x[:2])] for links in (note.links, timeline)
        )
        own = count(note, (), timeline)
        del own["given_pairs"]
        counts.append({**own, "event_links": Scorer(note).of(measures.exact(*between_events))})
    return {
        **{name: precision_recall(*np.sum(own, 0)) for name, own in spans.items()},
        **_summaries(counts),
    }


def evaluate(workspace: Workspace, name: files.StrPath | None) -> dict[str, Any]:
    corpus, chosen = Corpus.of(workspace), model_of(workspace, name)
    notes = [each.linked.note for each in corpus.labelled]
    seen = set(models.describe(chosen["name"])["training"]["text_digests"].split())
    if familiar := sum(text_digest(note) in seen for note in notes):
        log.warning("The model was trained on %d of these notes, which flatters it.", familiar)
    model = models.load(chosen["name"])
    scheme, entries, counts, own_labels, answers, links = model.scheme, [], [], [], [], []
    if strange := {x.relation for note in notes for x in note.links if not scheme.name(x.relation)}:
        raise KgbuildError(
            f"The model has no label {min(strange)!r}. Train one on notes that have it."
        )
    for linked, graph in progress.track(corpus.labelled, "Evaluating", len(notes)):
        note = linked.note._replace(pairs=())
        made, scorer = predict_note(model, linked._replace(note=note), graph), Scorer(note)
        entries.append((linked, made))
        counts.append(count(note, made.pairs, made.timeline))
        if scheme.intervals:
            counts[-1]["clinical_tempeval"] = scorer.of(
                measures.tempeval(note.links, made.timeline)
            )
        gold, given = _gold_for(note, made.pairs, scheme)
        own_labels.append(scorer.given(gold, given, scheme.labels))
        answers += [(b, a.relation == b.relation) for a, b in zip(gold, given, strict=True)]
        closure = Closure(scheme.links(note.links), scheme.intervals)
        links += [(link, closure.implies(link)) for link in made.timeline]
    result = {
        **corpus.summary(scheme),
        "notes_seen_in_training": familiar,
        **_summaries(counts),
        "majority": _majority(notes),
        "calibration": {"given_pairs": _calibration(answers), "timeline": _calibration(links)},
        **_attributes(entries),
    }
    if scheme.labels != LABELS:
        used = [n for n, total in enumerate(np.sum(own_labels, (0, 1))[:, 3]) if total]
        result["own_labels"] = summary(
            np.stack(own_labels)[:, :, used], True, [scheme.labels[n] for n in used]
        )
    try:
        result["raw_text"] = _raw_text(workspace, notes, chosen)
    except KgbuildError as error:
        log.warning("The raw-text measures are left out. %s", error)
    return result
