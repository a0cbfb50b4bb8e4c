"""The given-pairs measure."""

from collections import Counter
from typing import Any

from kgbuild.temporal.labels import LABELS


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def precision_recall(right: int, answered: int, expected: int) -> dict[str, float]:
    precision, recall = _percent(right, answered), _percent(right, expected)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"precision": precision, "recall": recall, "f1": f1}


def given_pairs(outcomes: Counter[tuple[str, str]]) -> dict[str, Any]:
    """From a count of (gold, predicted) labels. Scores are percentages."""
    labels = {}
    for label in LABELS:
        expected = sum(n for (gold, _), n in outcomes.items() if gold == label)
        answered = sum(n for (_, predicted), n in outcomes.items() if predicted == label)
        labels[label] = {
            **precision_recall(outcomes[label, label], answered, expected),
            "pairs": expected,
        }
    return {
        "macro_f1": sum(scores["f1"] for scores in labels.values()) / len(LABELS),
        "accuracy": _percent(sum(outcomes[label, label] for label in LABELS), outcomes.total()),
        "labels": labels,
    }
