"""The closed set of generated relations, and what PrimeKG can say about each."""

import re
from collections.abc import Set

RELATED = "related_to"
# For each relation: the wordings that mean it, then those that mean it with the ends exchanged.
_WORDINGS = {
    "precedes": (
        "precede, followed by, before, occur before, come before, progress to, prior to",
        "follow, preceded by, after, occur after, come after",
    ),
    "causes": (
        "cause, lead to, result in, induce, produce, trigger, has symptom, have symptom, "
        "present with, has side effect, have side effect, side effect, symptom, complicated by, "
        "characterized by, risk factor for, increase risk of, cause of, manifest as",
        "caused by, due to, result from, result of, induced by, triggered by, symptom of, sign of, "
        "side effect of, complication of, secondary to",
    ),
    "treats": (
        "treat, used to treat, treatment for, treatment of, relieve, cure, alleviate, "
        "indicated for, used for, prescribed for, manage",
        "treated with, treated by, managed with, managed by, relieved by, treatment, respond to",
    ),
    "reveals": (
        "reveal, show, detect, diagnose, confirm, measure, test for, used to diagnose, identify",
        "revealed by, shown by, detected by, diagnosed by, diagnosed with, diagnosed through, "
        "confirmed by, measured by, seen on",
    ),
    "prevents": ("prevent, protect against", "prevented by, prevented with"),
    "contraindicated_in": ("contraindicated in, contraindicated for, contraindication", ""),
    "occurs_with": ("occur with, co occur with, associated with, accompany, accompanied by", ""),
    "is_a": ("is, is a, is an, type of, kind of, form of, subtype of", "has subtype"),
}
_HEDGES = "is are be can may might often usually commonly a an the".split()


def _core(predicate: str) -> str:
    """Only a whole wording counts, so "does not cause" is never taken for "cause"."""
    words = re.findall(r"[^\W_]+", predicate.lower())
    kept = [word for word in words if word not in _HEDGES] or ["is"] * ("is" in words)
    return " ".join(re.sub(r"(?:ies|es|s|e|y)$", "", word) or word for word in kept)


_MEANINGS = {
    _core(wording): (relation, bool(backward))
    for relation, sides in _WORDINGS.items()
    for backward, wordings in enumerate(sides)
    for wording in filter(None, wordings.split(", "))
}


def meaning(predicate: str) -> tuple[str, bool]:
    """The relation, and whether its ends are the other way round."""
    return _MEANINGS.get(_core(predicate), (RELATED, False))


CONFIRMED, CONTRADICTED, SILENT = "confirmed", "contradicted", "silent"
_USED_FOR = {"indication", "off-label use"}
_BRINGS = {"drug_effect", "disease_phenotype_positive", "exposure_disease"}
_ABSENT = {"disease_phenotype_negative"}
_EVIDENCE = {
    "treats": (_USED_FOR, {"contraindication"}),
    "prevents": (_USED_FOR, {"contraindication"}),
    "contraindicated_in": ({"contraindication"}, _USED_FOR),
    "causes": (_BRINGS, _ABSENT),
    "occurs_with": (_BRINGS, _ABSENT),
}
# PrimeKG's edges have no direction, but its types do: a drug treats, and a disease causes.
_ORDER = {"drug": 0, "exposure": 0, "disease": 1}


def verdict(relation: str, curated: Set[str], head_type: str, tail_type: str) -> str:
    """What PrimeKG's relations between two nodes make of a generated one."""
    supporting, opposing = _EVIDENCE.get(relation, (set(), set()))
    if relation != "occurs_with" and _ORDER.get(head_type, 2) > _ORDER.get(tail_type, 2):
        return SILENT
    return CONFIRMED if curated & supporting else CONTRADICTED if curated & opposing else SILENT
