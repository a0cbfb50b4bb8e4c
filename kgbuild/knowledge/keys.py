"""The key under which a name is indexed and searched.

Names share a key only when they differ in case, punctuation, spelling, number, word order or a
listed synonym. Nothing is matched for being merely similar, so "hypertension" cannot reach
"hypotension". Packs store these keys: a change here needs a new pack format version.
"""

import re
import unicodedata
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+|\d+|[+<>]")
_NOISE = re.compile(r"['’]s\b|\((?:disease|disorder|finding|s)\)|,? nos$")
_GREEK = str.maketrans({"α": " alpha ", "β": " beta ", "γ": " gamma ", "δ": " delta "})
_BRITISH = re.compile(r"[ao](?=e[a-z]{2}|ea$)|(?<=[a-z]{2}o)u(?=r(?:s|al|ed)?$)")
_PLURALS = (
    ("ies", "y"), ("sses", "ss"), ("shes", "sh"), ("xes", "x"), ("uses", "us"), ("oses", "osis"),
    ("stases", "stasis"), ("lyses", "lysis"), ("eses", "esis"), ("omata", "oma"), ("ae", "a"),
    ("ss", "ss"), ("us", "us"), ("is", "is"), ("s", ""),
)  # fmt: skip
_SPELLINGS = (
    ("isation", "ization"), ("ised", "ized"), ("ising", "izing"), ("sulph", "sulf"),
    ("leuco", "leuko"), ("fibre", "fiber"), ("goitre", "goiter"),
)  # fmt: skip
_IRREGULAR = {
    "i": "1", "ii": "2", "iii": "3", "iv": "4", "emboli": "embolus", "thrombi": "thrombus",
    "calculi": "calculus", "nevi": "nevus", "naevi": "nevus", "feet": "foot", "teeth": "tooth",
    "diverticula": "diverticulum", "aids": "aids",
}  # fmt: skip
FILLERS = {"of", "the", "in"}
# With one of these, order carries meaning: "left to right shunt".
_ORDERED = {"to", "with", "without", "from", "by", "induced", "on", "not", "non", "no", "after"}
# A note's "raised creatinine" is an ontology's "elevated circulating creatinine concentration".
_RESULTS = {"increased", "decreased", "abnormal"}
_UNSAID = {"circulating", "serum", "plasma", "concentration", "level", "morphology", "activity"}

# Each group is one idea. Its first word stands for the rest. Model-written.
_GROUPS = """
kidney renal|liver hepatic|lung pulmonary|heart cardiac|stomach gastric|spleen splenic
skin cutaneous|eye ocular|nose nasal|abdomen abdominal|ovary ovarian|uterus uterine|face facial
pancreas pancreatic|esophagus esophageal|colon colonic|rectum rectal|vagina vaginal|pelvis pelvic
muscle muscular|artery arterial|vein venous|aorta aortic|intestine intestinal bowel|retina retinal
prostate prostatic|duodenum duodenal|testis testicular|cornea corneal|larynx laryngeal
gastrointestinal gi|hemorrhage bleeding bleed|neoplasm tumor
increased elevated raised elevation high|abnormal abnormality|hypothermia hypothermic
cerebrum cerebral|thorax thoracic|bone osseous|mediastinum mediastinal|pleura pleural
pericardium pericardial|myocardium myocardial|ventricle ventricular|atrium atrial
bronchus bronchi bronchial|trachea tracheal|mandible mandibular|cerebellum cerebellar
peritoneum peritoneal|ureter ureteral|conjunctiva conjunctival|hypertrophy hypertrophied
decreased reduced diminished low|enlarged enlargement|distention distension distended
dilatation dilation dilated|ulcer ulceration|fever febrile|diabetes diabetic|obesity obese
hypertension hypertensive|hypotension hypotensive|tachycardia tachycardic|bradycardia bradycardic
tachypnea tachypneic tachypnic|dyspnea dyspneic|anemia anemic|drowsiness drowsy|dizziness dizzy
lethargy lethargic|confusion confused|jaundice jaundiced|cyanosis cyanotic cyanosed
sepsis septicemia|cachexia cachectic|edema edematous|erythema erythematous
nausea nauseous nauseated|coma comatose|vomiting vomited vomit|cough coughing|itching itch itchy
swelling swollen|pallor pale|agitation agitated|dehydration dehydrated|hypoxia hypoxic
hypoxemia hypoxemic|anuria anuric|oliguria oliguric|neutropenia neutropenic|asthma asthmatic
cirrhosis cirrhotic|necrosis necrotic|atrophy atrophic atrophied|thickening thickened
calcification calcified|fracture fractured|obstruction obstructed|occlusion occluded
perforation perforated|rupture ruptured|pain painful|infarction infarct|wheezing wheeze
fatigue fatigued|anxiety anxious|diaphoresis diaphoretic
lymphopenia lymphopenic|thrombocytopenia thrombocytopenic|dysarthria dysarthric|shunt shunting
neurologic neurological|atelectasis atelectases|echocardiography echocardiographic echocardiogram
""".replace("\n", "|")


def words(name: str) -> list[str]:
    """Lower-case words, without accents or punctuation."""
    name = name.casefold()
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.translate(_GREEK))
        name = "".join(char for char in name if not unicodedata.combining(char))
    return _WORD.findall(_NOISE.sub("", name.replace("gall bladder", "gallbladder")))


@lru_cache(maxsize=1 << 19)
def base_form(word: str) -> str:
    """One spelling, in the singular. It need not be a real word."""
    if word in _IRREGULAR or len(word) < 4:
        return _IRREGULAR.get(word, word)
    for plural, singular in _PLURALS:
        if word.endswith(plural):
            word = word.removesuffix(plural) + singular
            break
    for british, american in _SPELLINGS:
        word = word.replace(british, american)
    return _BRITISH.sub("", word) if len(word) > 4 else word


_SYNONYMS = {
    base_form(word): base_form(group.split()[0])
    for group in _GROUPS.split("|")
    for word in group.split()
}


@lru_cache(maxsize=1 << 19)
def idea(word: str) -> str:
    base = base_form(word)
    return _SYNONYMS.get(base, base)


def key_of(found: list[str]) -> str:
    ideas = [idea(word) for word in found if word not in FILLERS]
    if not _RESULTS.isdisjoint(ideas):
        ideas = [word for word in ideas if word not in _UNSAID]
    if not _ORDERED.isdisjoint(ideas):
        return " ".join(ideas)
    # Letters and numbers keep their order among themselves: "1A2" is not "2A1".
    marks = [word for word in ideas if len(word) == 1 or word.isdigit()]
    if marks:
        ideas = [word for word in ideas if word not in marks]
    return " ".join(sorted(ideas) + marks)


def key(name: str) -> str:
    return key_of(words(name))


def is_acronym(name: str) -> bool:
    """Short, and written with capitals that an ordinary word would not have."""
    return len(name) <= 6 and " " not in name and name[1:] != name[1:].lower()
