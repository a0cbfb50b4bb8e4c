"""Flags, sections and sentences."""

import pytest
from helpers import note

from kgbuild.mentions.context import contexts
from kgbuild.mentions.sentences import Sentences
from kgbuild.records import FLAGS, Mention


def flags(marked):
    row = note(marked)
    found = contexts(row["text"], [Mention(**mention) for mention in row["mentions"]])
    return " | ".join(
        " ".join(flag for flag in FLAGS if getattr(own, flag)) or "-" for own in found
    )


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Denies {rash}.", "negated"),
        ("Mother had a {stroke}.", "family"),
        ("Return if {fever} develops.", "hypothetical"),
        ("{Fever} resolved. A week later {fever} returned.", "- | -"),
        ("No {fever} but a {cough}.", "negated | -"),
        (
            "NO {FEVER},\r\n{COUGH} OR\r\n{RASH}. STARTED {ASPIRIN}.",
            "negated | negated | negated | -",
        ),
        ("No {fever}\n{Cough} at night\n- no {rash}\n- {itch}", "negated | - | negated | -"),
        ("no {fever}. {cough} persists.", "negated | -"),
        ("{Pneumonia} was ruled out. {Sepsis} cannot be ruled out.", "negated | uncertain"),
        ("Possible {pneumonia}. No change in the {effusion}.", "uncertain | -"),
        ("No {mass|Problem} on the {scan|Test}.", "negated | -"),
        ("{Methotrexate} was not given. {Aspirin} was stopped.", "negated | -"),
        ("Her mother reports that she has a {fever}.", "-"),
        ("{Breast cancer} in her maternal aunt.", "family"),
        ("Her father, who had {gout}, died.", "family"),
        ("Family history:\n{Stroke}\nBrother: {gout}\n\nExam:\n{Rash}", "family | family | -"),
        ("FAMILY HISTORY\n{Stroke}\nSocial: {smoker}", "family | -"),
        (
            "Plan: start {methotrexate} for {psoriasis|Problem}. Continue {aspirin}.",
            "hypothetical | - | -",
        ),
        (
            "Assessment and Plan:\n{Gout}, on {colchicine}.\nStart {allopurinol}.",
            "- | - | hypothetical",
        ),
        ("Allergies: {penicillin}. She took {aspirin}.", "hypothetical | -"),
        ("We will start {methotrexate}.", "hypothetical"),
        ("Seen by Dr. [**Name (NI) 12**] and Ms. ___ without {fever}.", "negated"),
    ],
)
def test_flags(marked, expected):
    assert flags(marked) == expected


def test_a_sentence_survives_wrapping_and_abbreviations():
    text = (
        "Dr. Lee found E. coli in the urine and began a course of\nCipro 500 mg p.o. twice a "
        "day. Done\n\n1. Rest\n2. Fluids"
    )
    sentences = Sentences(text)
    assert [text[start:][:4] for start in sentences.starts] == ["Dr. ", "Done", "1. R", "2. F"]
