"""PrimeKG's relations, from the most clinical to the least, and how many of each to keep."""

_CAPS = {
    3: "indication drug_effect disease_phenotype_positive",
    2: "contraindication off-label_use disease_disease phenotype_phenotype exposure_disease",
    1: "disease_phenotype_negative anatomy_anatomy drug_protein disease_protein phenotype_protein "
    "exposure_protein exposure_exposure exposure_bioprocess exposure_molfunc exposure_cellcomp "
    "pathway_protein pathway_pathway bioprocess_protein bioprocess_bioprocess molfunc_protein "
    "molfunc_molfunc cellcomp_protein cellcomp_cellcomp "
    "protein_protein drug_drug anatomy_protein_absent anatomy_protein_present",
}
CAPS = {
    name.replace("label_use", "label use"): cap
    for cap, names in _CAPS.items()
    for name in names.split()
}
# These join nearly everything to everything, so a path through them says nothing.
HUB_RELATIONS = frozenset(list(CAPS)[-4:])
CLINICAL_TYPES = ("disease", "effect/phenotype", "drug", "anatomy")
_RANKS = {name: rank for rank, name in enumerate(CAPS)}


def priority(relation: str) -> float:
    """Lower is better. A relation that PrimeKG does not have goes just ahead of the hubs."""
    return _RANKS.get(relation, len(CAPS) - len(HUB_RELATIONS) - 0.5)
