"""The view stage: a list of patients and a page for each, which open offline."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kgbuild import files, progress
from kgbuild.graph.merged import Predicted, by_patient, predicted_graphs
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.mentions.kinds import kind_of
from kgbuild.records import FLAGS, Pair
from kgbuild.temporal.labels import BEFORE
from kgbuild.views.drawing import TEMPLATES, template, vega_script
from kgbuild.workspace import Workspace

_ASSETS = ("style.css", "patients.js", "patient.js", "charts.js")
_SEARCHED = 40  # How many of a patient's concepts the list's search covers.


def _note(each: Predicted) -> dict[str, Any]:
    """A link's subgraph is a list of places in `edges`, as in an export."""
    graph = each.graph
    cut = subgraphs(graph, [Pair(*link[:2]) for link in graph.timeline])
    names, sentences = {c.id: c.name for c in cut.concepts}, dict[str, int]()
    events = [
        {
            **{key: getattr(event, key) for key in ("text", "moment", "earliest", "latest")},
            "id": mention.id,
            "span": mention[1:3],
            "kind": "time" if mention.kind == "time" else kind_of(mention.type) or "occurrence",
            "concept": names.get(event.concept or ""),
            "flags": [flag for flag in FLAGS if getattr(event.context, flag)],
            "basis": [event.earliest_basis, event.latest_basis],
            "offset": event.offset,
            "toNote": event.doc_time_rel,
            "sentence": sentences.setdefault(event.sentence, len(sentences)),
        }
        for mention, event in zip(graph.mentions, each.events, strict=True)
    ]
    edges: dict[int, int] = {}
    links = [
        [
            *pair[:2],
            link.relation,
            link.probability,
            [edges.setdefault(row, len(edges)) for row in pair.edges],
        ]
        for pair, link in zip(cut.pairs, graph.timeline, strict=True)
    ]
    used = [cut.edges[row] for row in edges]
    ends = {end for edge in used for end in edge[:2] if end >= len(events)}
    return {
        "id": graph.note_id,
        "date": each.events[0].note_date if each.events else each.note.date,
        "text": graph.text,
        "events": events,
        "sentences": list(sentences),
        "links": links,
        "edges": [[*edge[:2], edge.predicate or edge.relation, edge.source] for edge in used],
        "concepts": {end: cut.concepts[end - len(events)].name for end in sorted(ends)},
        "joins": [join[:4] for join in each.joins if join.relation == BEFORE],
    }


def _listing(patient_id: str, page: str, notes: Sequence[dict[str, Any]]) -> list[Any]:
    events = [event for note in notes for event in note["events"] if event["kind"] != "time"]
    dates = sorted(note["date"][:10] for note in notes if note["date"])
    found = [event for event in events if not set(event["flags"]) - {"uncertain"}]
    # Problems and treatments say the most about a patient.
    found.sort(key=lambda event: event["kind"] not in ("problem", "treatment"))
    named = Counter(event["concept"] or event["text"] for event in found)
    return [
        patient_id,
        page,
        len(notes),
        len(events),
        dates[:1] + dates[-1:],
        list(named)[:_SEARCHED],
    ]


def write_pages(workspace: Workspace, output: Path) -> dict[str, Any]:
    listed = []
    with files.new_folder(output, "set of pages") as folder:
        (folder / "patients").mkdir()
        shutil.copyfile(vega_script(), folder / "vega.js")
        for name in _ASSETS:
            shutil.copyfile(TEMPLATES / name, folder / name)
        for own in by_patient(
            progress.track(predicted_graphs(workspace), "Drawing", workspace.note_count())
        ):
            patient_id = own[0].note.patient_id
            notes = sorted(map(_note, own), key=lambda note: note["date"] or "~")
            # Not the id itself, which may be no file name and would show in a browser's history.
            page = files.digest(workspace.id, patient_id)[:16]
            content = template("patient.html").render(patient=patient_id, notes=notes)
            (folder / "patients" / f"{page}.html").write_text(content, encoding="utf-8")
            listed.append(_listing(patient_id, page, notes))
        (folder / "index.html").write_text(
            template("index.html").render(patients=sorted(listed)), encoding="utf-8"
        )
    return {"patients": len(listed), "page": str((output / "index.html").absolute())}
