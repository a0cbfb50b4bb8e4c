"""Section headings, and which section each sentence is in."""

import re

from kgbuild.mentions.sentences import Sentences

FAMILY, HISTORY, ILLNESS, MEDICATIONS, ALLERGIES, EXAMINATION, COURSE, ASSESSMENT, PLAN = (
    *("family history", "past history", "present illness", "medications", "allergies"),
    *("examination", "hospital course", "assessment", "plan"),
)
_HEADINGS = {
    FAMILY: r"family(?: medical)? (?:history|hx)|fhx?|fam hx",
    HISTORY: r"(?:past |prior )(?:medical |surgical )?(?:history|hx)|pmhx?|pshx?|social history|"
    r"(?:medical|surgical) history",
    ILLNESS: r"history of (?:the )?present(?:ing)? (?:illness|complaint)|hpi|history|subjective|"
    r"(?:chief|presenting) complaint|cc|review of systems|ros",
    MEDICATIONS: r"(?:current |home |admission |discharge )?(?:medications?|meds)"
    r"(?: (?:on|at) (?:admission|discharge))?",
    ALLERGIES: r"(?:drug )?allerg(?:y|ies)(?: and adverse reactions)?|adverse (?:drug )?reactions",
    EXAMINATION: r"(?:physical |clinical )?exam(?:ination)?(?: on admission)?|vital(?:s| signs)|"
    r"objective|(?:pertinent )?results|labs|laboratory data|imaging|investigations|findings",
    COURSE: r"(?:brief )?(?:hospital|clinical) course|(?:major surgical or invasive )?procedures?",
    ASSESSMENT: r"(?:assessment|impression)(?: ?(?:and|&|/) ?(?:plan|recommendations))?|a ?[/&] ?p|"
    r"(?:discharge |final |primary )?diagnos[ie]s|discharge (?:condition|disposition)|problem list",
    PLAN: r"(?:treatment |discharge )?plans?|recommendations?|return precautions|to do|"
    r"(?:discharge|follow[- ]?up|patient) instructions",
}
_NAMES = list(_HEADINGS)
_KNOWN = re.compile(
    rf"[#*\s]{{0,6}}(?:{'|'.join(f'({pattern})' for pattern in _HEADINGS.values())})"
    r"\**[ \t]*(?::|\r?$)",
    re.I | re.M,
)
_OTHER = re.compile(r"([A-Z][\w /&'-]{1,40}):[ \t]*(\r?$)?", re.M)
RELATIVES = (
    "mother father mom mum dad parent parents sister sisters brother brothers sibling siblings son "
    "sons daughter daughters aunt aunts uncle uncles cousin cousins niece nephew grandmother "
    "grandfather grandparent grandparents wife husband spouse relative relatives"
).split()
_OWN = re.compile(r"(?:the )?(?:patient|pt)\b(?!['’])", re.I)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n\s*\Z")


def headings(sentences: Sentences) -> list[tuple[int, int]]:
    return [
        known.span() for start in sentences.starts if (known := _KNOWN.match(sentences.text, start))
    ]


def sections(sentences: Sentences) -> list[str | None]:
    """For each sentence. A heading with its content on the same line lasts for its paragraph."""
    text, found = sentences.text, []
    current, inline = None, False
    for start in sentences.starts:
        fresh = bool(_BLANK_LINE.search(text, max(0, start - 40), start))
        if known := _KNOWN.match(text, start):
            current = _NAMES[(known.lastindex or 1) - 1]
            inline = bool(text[known.end() : known.end() + 80].partition("\n")[0].strip())
        elif other := _OTHER.match(text, start):
            # "Mother:" and "Cardiology:" are items of a section, not new ones.
            about_kin = not set(other[1].lower().split()).isdisjoint(RELATIVES)
            if not about_kin and (fresh or other[2] is not None or current in (FAMILY, ALLERGIES)):
                current = None
        elif (
            (fresh and inline)
            or (current in (FAMILY, ALLERGIES) and _OWN.match(text, start))
            or (inline and current == ALLERGIES)
        ):
            current = None
        found.append(current)
    return found
