"""`evaluate`'s scores as tables, for the terminal, and as a page with plots."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from kgbuild import files

_MEASURES = {"given_pairs": "Given pairs", "timeline": "Timeline", "closure": "Closure"}
_SCORES = ("precision", "recall", "f1")


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[Any]]


def _score(scores: Mapping[str, Any]) -> float:
    return float(scores.get("macro_f1", scores.get("f1")))


def _range(scores: Mapping[str, Any], sign: str = "") -> str:
    return (
        "{:{s}.1f} to {:{s}.1f}".format(*scores["interval"], s=sign) if "interval" in scores else ""
    )


def _temporal(scores: Mapping[str, Any]) -> Iterator[Table]:
    majority = {**scores["majority"], "given_pairs": scores["majority"]["macro_f1"]}
    names = {
        **_MEASURES,
        "clinical_tempeval": "Clinical TempEval",
        "own_labels": "Given pairs, own labels",
    }
    rows = [
        [name, _score(scores[key]), _range(scores[key]), majority.get(key, "")]
        for key, name in names.items()
        if key in scores
    ]
    rows.insert(
        1, ["Given pairs, accuracy", scores["given_pairs"]["accuracy"], "", majority["accuracy"]]
    )
    title = f"{scores['notes']:,} notes, {scores['pairs']:,} gold pairs"
    yield Table(title, ["Measure", "Score", "95% interval", f"Always {majority['label']}"], rows)
    for part, heading in (("labels", "Label"), ("distances", "Distance")):
        groups = dict.fromkeys(group for key in _MEASURES for group in scores[key][part])
        rows = [
            [g, *(_score(own[g]) if g in (own := scores[key][part]) else "" for key in _MEASURES)]
            for g in groups
        ]
        yield Table(f"F1 by {heading.lower()}", [heading, *_MEASURES.values()], rows)
    rows = [[_MEASURES[key], own["error"]] for key, own in scores["calibration"].items()]
    yield Table("Calibration", ["Probabilities", "Mean gap, in points"], rows)


def _others(scores: Mapping[str, Any]) -> Iterator[Table]:
    own = {**scores.get("raw_text", {})}
    if rows := [
        [name.replace("_", " "), *(s.get(key, "") for key in _SCORES[:2]), _score(s)]
        for name, s in own.items()
    ]:
        yield Table("From raw text", ["Measure", "Precision", "Recall", "F1"], rows)
    if rows := [
        [name, *(scores[name][key] for key in _SCORES)]
        for name in ("negation", "linking")
        if name in scores
    ]:
        yield Table("Mentions", ["Measure", "Precision", "Recall", "F1"], rows)
    related = [(name, own) for name, own in scores.items() if name.endswith("_rel")]
    if rows := [[name, own["accuracy"], *own["majority"].values()] for name, own in related]:
        yield Table(
            "Relation to the note's dates",
            ["Measure", "Accuracy", "Commonest", "Its accuracy"],
            rows,
        )


def tables(scores: Mapping[str, Any]) -> Iterator[Table]:
    if ablation := scores.get("ablation"):
        for key, name in _MEASURES.items():
            rows = [
                [
                    variant,
                    own[key]["score"],
                    f"{own[key]['gain']:+.1f}",
                    _range(own[key], "+"),
                    " ".join(f"{s:.1f}" for s in own[key]["seeds"]),
                ]
                for variant, own in ablation["variants"].items()
            ]
            title = f"{name}: {ablation['notes']} notes, {ablation['scored_on']}"
            yield Table(title, ["Variant", "Score", "Gain", "95% interval", "Seeds"], rows)
    if "given_pairs" in scores:
        yield from _temporal(scores)
    yield from _others(scores)


def cell(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)


def _intervals(title: str, rows: list[dict[str, Any]], axis: str, marker: str) -> dict[str, Any]:
    x = {"field": "value", "type": "quantitative", "title": axis}
    layers = [
        {"mark": "rule", "encoding": {"x": {**x, "field": "low"}, "x2": {"field": "high"}}},
        {"mark": {"type": "point", "filled": True, "size": 70}, "encoding": {"x": x}},
        {"mark": {"type": "tick", "color": "#d9730d"}, "encoding": {"x": {**x, "field": marker}}},
    ]
    y = {"field": "name", "sort": None, "title": None}
    return {"title": title, "data": {"values": rows}, "encoding": {"y": y}, "layer": layers}


def _plots(scores: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    def row(name: str, value: float, own: Mapping[str, Any], base: float) -> dict[str, Any]:
        return {
            "name": name,
            "value": value,
            "low": own["interval"][0],
            "high": own["interval"][1],
            "base": base,
        }

    for key, name in _MEASURES.items() if "ablation" in scores else ():
        rows = [
            row(v, own[key]["gain"], own[key], 0)
            for v, own in scores["ablation"]["variants"].items()
        ]
        yield _intervals(name, rows, "Gain over text only, with its 95% interval", "base")
    if "given_pairs" not in scores:
        return
    majority = scores["majority"]
    rows = [
        row(name, _score(scores[key]), scores[key], majority.get(key, majority["macro_f1"]))
        for key, name in _MEASURES.items()
    ]
    yield _intervals(
        "Scores", rows, "F1, with its 95% interval. Orange is the majority label", "base"
    )
    percent = {"type": "quantitative", "scale": {"domain": [0, 100]}}
    measure = {"field": "measure", "sort": None, "title": None}
    for part in ("labels", "distances"):
        rows = [
            {"measure": name, "group": g, "F1": _score(own)}
            for key, name in _MEASURES.items()
            for g, own in scores[key][part].items()
        ]
        channels = {
            "x": {"field": "F1", **percent},
            "y": {**measure, "field": "group"},
            "yOffset": measure,
            "color": measure,
        }
        yield {
            "title": f"By {part[:-1]}",
            "data": {"values": rows},
            "mark": "bar",
            "encoding": channels,
        }
    rows = [
        {"measure": _MEASURES[key], **each}
        for key, own in scores["calibration"].items()
        for each in own["bins"]
    ]
    x = {"field": "claimed", "title": "Probability given, %"}
    y = {"field": "right", "title": "Right, %"}
    channels = {
        "x": {**x, **percent},
        "y": {**y, **percent},
        "color": measure,
        "size": {"field": "pairs", "type": "quantitative"},
    }
    yield {"title": "Calibration", "data": {"values": rows}, "mark": "circle", "encoding": channels}


def write_report(path: Path, scores: Mapping[str, Any]) -> None:
    import vl_convert

    from kgbuild.views.drawing import template

    plots = [
        vl_convert.vegalite_to_svg({**plot, "width": 340}, allowed_base_urls=[])
        for plot in _plots(scores)
    ]
    with files.new_file(path) as scratch:
        content = template("report.html").render(
            tables=list(tables(scores)), plots=plots, cell=cell
        )
        scratch.write_text(content, encoding="utf-8")
