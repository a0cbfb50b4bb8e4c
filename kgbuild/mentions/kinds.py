"""The corpora's mention types, folded into the four kinds of event that i2b2 made common."""

PROBLEM, TEST, TREATMENT, OCCURRENCE = "problem", "test", "treatment", "occurrence"
_TYPES = {
    PROBLEM: "problem sign_symptom disease_disorder disease disorder symptom finding condition",
    TEST: "test diagnostic_procedure lab",
    TREATMENT: "treatment medication drug therapeutic_procedure",
    OCCURRENCE: "occurrence clinical_event evidential clinical_dept",
}
_KINDS = {name: kind for kind, names in _TYPES.items() for name in names.split()}


def kind_of(mention_type: str | None) -> str | None:
    return _KINDS.get(mention_type.lower()) if mention_type else None
