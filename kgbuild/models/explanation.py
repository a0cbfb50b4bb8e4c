"""Why a pair got its label: its sentences, and the edges and words that weighed most."""

from typing import Any

from kgbuild import files, models
from kgbuild.errors import KgbuildError
from kgbuild.graph.merged import Sources
from kgbuild.mentions.sentences import sentences_of
from kgbuild.models.layout import layout_of
from kgbuild.models.prediction import model_of
from kgbuild.records import LinkedNote, Mention, Pair
from kgbuild.temporal.labels import inverse
from kgbuild.workspace import Workspace

_EDGES = 8


def _find(workspace: Workspace, note_id: str, pair: Pair) -> LinkedNote:
    workspace.require_notes()
    shards = (shard for shard in workspace.shards() if note_id in workspace.note_ids(shard))
    notes = (x for shard in shards for x in workspace.notes(shard) if x.note.note_id == note_id)
    fix = "`kgbuild export --format csv` lists the ids."
    if not (linked := next(notes, None)):
        raise KgbuildError(f"{workspace.path} has no note {note_id!r}. {fix}")
    if len({mention.id for mention in linked.note.mentions}.intersection(pair)) != 2:
        raise KgbuildError(
            f"{pair.source!r} and {pair.target!r} are not two of its mentions. {fix}"
        )
    return linked


def explain(
    workspace: Workspace, note_id: str, pair: Pair, name: files.StrPath | None
) -> dict[str, Any]:
    """An edge's effect is how far the probability falls, in points, when that edge is left out."""
    linked = _find(workspace, note_id, pair)
    model = models.load(model_of(workspace, name)["name"])
    note = model.cut(Sources(workspace.answers()).graph(linked), [pair])
    (whole,) = note.pairs
    lacking = (
        whole._replace(edges=tuple(e for e in whole.edges if e != row)) for row in whole.edges
    )
    note = note._replace(pairs=(whole, *lacking))
    judged = model.classify(note)
    (answer,), odds = (
        model.answers(note, judged, [0]),
        model.asked(note, judged, range(len(note.pairs))),
    )
    label = model.scheme.labels.index(
        answer.relation if whole.source < whole.target else inverse(answer.relation)
    )
    effects = (100 * (odds[0, label] - odds[1:, label])).round(3).tolist()
    names = [
        node.words(note.text) if isinstance(node, Mention) else node.name for node in note.nodes
    ]
    edges = [
        {
            "head": names[edge.head],
            "relation": edge.relation,
            "tail": names[edge.tail],
            "source": edge.source,
            "effect": effect,
        }
        for edge, effect in zip(map(note.edges.__getitem__, whole.edges), effects, strict=True)
    ]
    around, layout = sentences_of(note.text).around, layout_of(note.text, note.mentions)
    return {
        "note_id": note_id,
        **answer._asdict(),
        "related": round(float(judged.related[0]), 4),
        "mentions": [names[whole.source], names[whole.target]],
        "sentences": list(
            dict.fromkeys(around(*note.mentions[m][1:3]) for m in whole.in_text_order)
        ),
        "edges": sorted(edges, key=lambda edge: -abs(edge["effect"]))[:_EDGES],
        "features": model.drafter.reasons(layout, *whole.in_text_order, label),
    }
