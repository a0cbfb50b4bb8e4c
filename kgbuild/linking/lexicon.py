"""What the linker knows of clinical wording beyond the vocabulary. Model-written."""

from kgbuild.knowledge.keys import idea, key

# Words that grade, place or time a finding, or say how a drug is given, without changing it.
QUALIFIERS = frozenset(
    """
    mild moderate severe slight marked minimal significant massive extensive profound intense
    mildly moderately markedly severely slightly very increasing worsening persistent progressive
    left right bilateral bilaterally unilateral sided diffuse multiple generalized generalised
    intermittent recurrent occasional frequent new onset sudden prolonged ongoing residual
    localized localised focal large huge giant tiny several numerous scattered dull sharp colicky
    oral intravenous iv topical inhaled subcutaneous intramuscular daily dose pulse liposomal
    serum plasma total fasting general coarse fine refractory decompensated typical complete
    clinical obvious apparent continuous constant transient
    suspected possible probable known a an the no not any without signs evidence history of
    """.split()
)
# Words that follow a name without changing it: a drug's salt or form, a finding's occasions.
FORMS = frozenset(
    """
    hydrochloride hcl fumarate maleate mesylate succinate tartrate besylate sulfate acetate
    therapy treatment infusion injection injections tablet tablets drops cream ointment pulse
    supplement supplements supplementation replacement episode episodes attacks peaks spikes
    bilaterally recurrence formation level levels concentration sodium phosphate hydrate
    symptoms sign signs infusions
    """.split()
)
PLACING = frozenset(("in", "within", "involving", "throughout"))
PREPOSITIONS = PLACING | {"of", "on", "at", "over", "around"}
# A phrase does not run across these.
CLAUSE_WORDS = frozenset(
    """
    and or but with without was were is are which that had has have after before for to from by as
    showed revealed demonstrated no not when while due
    """.split()
)
FINDING_VERBS = frozenset(("showed", "revealed", "demonstrated", "disclosed", "confirmed"))
# Changes of structure, which the open vocabularies name only together with their site. Of two
# opposites, such as dilatation and stenosis, only one is here, so that they never share a concept.
CHANGES = frozenset(
    map(
        idea,
        """
        mass lesion nodule lump cyst growth defect abnormality opacity opacification consolidation
        infiltrate infiltration infiltrated shadow thickening enlargement dilatation distention
        obstruction occlusion compression invasion involvement necrosis fibrosis hypertrophy
        hyperplasia dysplasia calcification inflammation perforation rupture fistula ulcer ulcerated
        erosion hemorrhage hematoma infarct thrombus destruction deformity displacement deviation
        congestion dysfunction damage hypokinesis akinesis aneurysm deposit collection effusion scar
        hyperintensity enhancement irregularity prolapse plaque degeneration malformation anomaly
        """.split(),
    )
)
# True of nearly any finding, so not worth falling back to.
TOO_BROAD = frozenset(("disease", "diseases", "disorder", "disorders", "syndrome", "condition"))
NO_SITE = frozenset(("cell", "cells", "organ", "organs", "tissue", "body", "wall"))

# Everyday words for concepts that the open vocabularies name only formally.
_PARAPHRASES = {
    "abnormal bleeding": "bleeding",
    "edema": "swelling",
    "pain": "tenderness|tender",
    "neoplasm": "tumor cell|tumor nest|tumor tissue",
    "heart murmur": "murmur|regurgitation murmur|ejection murmur",
    "holosystolic murmur": "pansystolic murmur",
    "seizure": "convulsion",
    "bruising susceptibility": "bruising|bruise",
    "hypervolemia": "fluid overload|volume overload",
    "hypovolemia": "volume depletion",
    "elevated hepatic transaminase": "transaminitis|elevated transaminase",
    "epigastric pain": "epigastralgia",
    "melena": "tarry stool",
    "hematemesis": "bloody vomitus",
    "nonproductive cough": "dry cough",
    "productive cough": "sputum production",
    "loss of consciousness": "unconscious|lost consciousness",
    "abnormal blistering of the skin": "bullae|blister",
    "abdominal guarding": "guarding",
    "left ventricular systolic dysfunction": "systolic dysfunction",
    "left ventricular diastolic dysfunction": "diastolic dysfunction",
    "ground-glass opacification": "ground glass opacity|ground glass attenuation",
    "albumin human": "albumin",
    "vertigo": "dizziness",
    "dyspnea": "breathlessness|breathless|short of breath",
    "muscle weakness": "weakness",
    "metastatic malignant neoplasm": "metastasis|distant metastasis|metastatic lesion",
    "vascular dilatation": "aneurysm",
    "increased body weight": "weight gain",
    "back pain": "backache",
    "abdominal distention": "distention",
    "confusion": "disoriented|disorientation|mental confusion",
    "drowsiness": "somnolent",
    "cholelithiasis": "gall stone",
    "pulmonary embolism": "pulmonary thromboembolism|pulmonary embolus",
    "pruritus": "itching",
    "skin rash": "eruption|skin eruption",
    "crackles": "crepitation|rale",
    "insulin human": "insulin",
    "human immunoglobulin G": "ivig|intravenous immunoglobulin|immunoglobulin",
    "valproic acid": "sodium valproate",
    "HIV infectious disease": "hiv|human immunodeficiency virus",
}
PARAPHRASES = {
    key(said): key(name) for name, ways in _PARAPHRASES.items() for said in ways.split("|")
}

RESULTS = frozenset(("elevated", "increased", "raised", "high", "decreased", "reduced", "low"))
