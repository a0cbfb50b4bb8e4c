"""The broad kind of a concept, from whichever source says something about it."""

NAMES = ("disorder", "drug", "procedure", "anatomy", "other", "protein")
DISORDER, DRUG, PROCEDURE, ANATOMY, OTHER, PROTEIN = NAMES

_SEMANTIC_TYPES = {
    DISORDER: "019 020 033 037 046 047 048 049 050 184 190 191",
    DRUG: "103 104 109 114 116 120 121 122 123 125 126 127 129 130 131 192 195 196 197 200",
    PROCEDURE: "058 059 060 061 062 063 065",
    ANATOMY: "017 018 021 022 023 024 025 026 029 030 031",
}
_BY_TUI = {f"T{code}": group for group, codes in _SEMANTIC_TYPES.items() for code in codes.split()}
_BY_MESH_TREE = {"A": ANATOMY, "C": DISORDER, "D": DRUG, "E": PROCEDURE}
BY_PREFIX = {
    "MONDO": DISORDER,
    "DOID": DISORDER,
    "HP": DISORDER,
    "DRUGBANK": DRUG,
    "UBERON": ANATOMY,
    "NCBI": PROTEIN,
}


def of_semantic_type(tui: str) -> str:
    return _BY_TUI.get(tui, OTHER)


def of_mesh_tree(number: str) -> str:
    return DISORDER if number.startswith("F03") else _BY_MESH_TREE.get(number[:1], OTHER)


def bits(*kinds: str) -> int:
    """A set of groups as one number, which is how a pack stores it."""
    return sum(1 << NAMES.index(kind) for kind in kinds)


def first_of(stored: int) -> str | None:
    return next((name for name in NAMES if stored & bits(name)), None)
