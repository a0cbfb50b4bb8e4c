"""The three relations that are predicted, and how the corpora's own labels fold into them."""

BEFORE, OVERLAP, AFTER = LABELS = ("BEFORE", "OVERLAP", "AFTER")
INVERSE = {BEFORE: AFTER, OVERLAP: OVERLAP, AFTER: BEFORE}
_FOLDS = {
    **dict.fromkeys((BEFORE, "BEFORE_OVERLAP", "ENDED_BY", "ENDS_ON"), BEFORE),
    **dict.fromkeys((OVERLAP, "SIMULTANEOUS", "DURING", "CONTAINS"), OVERLAP),
    **dict.fromkeys((AFTER, "BEGUN_BY", "BEGINS_ON"), AFTER),
}


def fold(label: str) -> str | None:
    return _FOLDS.get(label.upper().replace("-", "_"))


def is_temporal(label: str) -> bool:
    return fold(label) is not None
