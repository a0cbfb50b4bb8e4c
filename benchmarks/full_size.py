"""`index` and `link` on synthetic data of the size and shape of PrimeKG and UMLS.

python benchmarks/full_size.py FOLDER    (needs about 3 GB there; the data is reused)
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import command

CONCEPTS, NAMES, MENTIONS, PER_NOTE = 3_000_000, 8_000_000, 50_000, 100
GENE, DRUG, PHENOTYPE, DISEASE, ANATOMY, PROCESS = TYPES = (
    ("gene/protein", "NCBI", 27_671),
    ("drug", "DrugBank", 7_957),
    ("effect/phenotype", "HPO", 15_311),
    ("disease", "MONDO", 17_080),
    ("anatomy", "UBERON", 14_035),
    ("biological_process", "GO", 47_321),
)
# Rows, counting both directions. They add up to PrimeKG's 8,100,498.
RELATIONS = (
    ("anatomy_protein_present", ANATOMY, GENE, 3_036_406),
    ("drug_drug", DRUG, DRUG, 2_672_628),
    ("protein_protein", GENE, GENE, 642_150),
    ("disease_phenotype_positive", DISEASE, PHENOTYPE, 300_634),
    ("bioprocess_protein", PROCESS, GENE, 600_000),
    ("bioprocess_bioprocess", PROCESS, PROCESS, 300_000),
    ("disease_protein", DISEASE, GENE, 160_000),
    ("drug_effect", DRUG, PHENOTYPE, 130_000),
    ("disease_disease", DISEASE, DISEASE, 64_000),
    ("contraindication", DRUG, DISEASE, 60_000),
    ("drug_protein", DRUG, GENE, 50_000),
    ("phenotype_phenotype", PHENOTYPE, PHENOTYPE, 38_000),
    ("anatomy_anatomy", ANATOMY, ANATOMY, 28_000),
    ("indication", DRUG, DISEASE, 18_680),
)
SOURCES = {
    DRUG: ("DRUGBANK", "DB{:05}"),
    PHENOTYPE: ("HPO", "HP:{:07}"),
    DISEASE: ("MONDO", "{:07}"),
}
chance = np.random.default_rng(0)


def skewed(count, size, power):
    """Low numbers are the hubs."""
    return (count * chance.random(size) ** power).astype(int).tolist()


def write_graph(path):
    cells, index = {}, 0
    for kind in TYPES:
        name, source, count = kind
        code = "DB{:05}" if kind is DRUG else "{}"
        cells[kind] = [
            f"{index + n},{code.format(n + 1)},{name},{name} number {n},{source}"
            for n in range(count)
        ]
        index += count
    with path.open("w") as out:
        ends = (f"{end}_{f}" for end in "xy" for f in ("index", "id", "type", "name", "source"))
        print("relation", "display_relation", *ends, sep=",", file=out)
        for relation, x, y, rows in RELATIONS:
            heads = skewed(150 if relation == RELATIONS[0][0] else x[2], rows // 2, 2)
            for a, b in zip(heads, skewed(y[2], rows // 2, 2), strict=True):
                out.write(f"{relation},{relation},{cells[x][a]},{cells[y][b]}\n")
                out.write(f"{relation},{relation},{cells[y][b]},{cells[x][a]}\n")


def write_umls(folder):
    """Returns a name of each concept that reaches a node, and of as many that do not."""
    syllables = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]
    words = ["".join(w) for w in chance.choice(syllables, (600_000, 4))]
    picks = iter(skewed(len(words), 5 * NAMES, 3))
    lengths = iter(chance.integers(2, 7, NAMES).tolist())
    counts = np.bincount(skewed(CONCEPTS, NAMES - CONCEPTS, 2), minlength=CONCEPTS) + 1
    codes = [(s, form.format(n + 1)) for kind, (s, form) in SOURCES.items() for n in range(kind[2])]
    sample = []
    with (folder / "MRCONSO.RRF").open("w") as names, (folder / "MRSTY.RRF").open("w") as types:
        for number, count in enumerate(counts.tolist()):
            cui = f"C{number:07}"
            source, code = codes[number] if number < len(codes) else ("SNOMEDCT_US", number)
            types.write(f"{cui}|T047|B2.2|Disease or Syndrome|AT1||\n")
            for n in range(count):
                name = " ".join(words[next(picks)] for _ in range(next(lengths)))
                names.write(
                    f"{cui}|ENG|{'SP'[not n]}|L1|PF|S1|Y|A1||||{source}|PT|{code}|{name}|0|N||\n"
                )
            if number < len(codes) or number % 75 == 0:
                sample.append(name)
    return sample


def write_notes(path, mentions):
    with path.open("w") as out:
        for first in range(0, len(mentions), PER_NOTE):
            text, spans = "", []
            for mention in mentions[first : first + PER_NOTE]:
                text += "The patient had "
                spans.append({"start": len(text), "end": len(text) + len(mention)})
                text += f"{mention}. "
            print(json.dumps({"text": text, "mentions": spans}), file=out)


def write_all(folder):
    write_graph(folder / "kg.csv")
    names = chance.permutation(write_umls(folder))[:MENTIONS].tolist()
    write_notes(folder / "one.jsonl", names[:1])
    write_notes(folder / "abbreviation.jsonl", ["mitral stenosis (MS)", "MS"])
    # As written, in capitals, with a qualifier, and unknown.
    forms = ("{}", "{}", "severe {}", "{} xq")
    varied = [
        forms[n % 4].format(name.upper() if n % 4 == 1 else name) for n, name in enumerate(names)
    ]
    write_notes(folder / "many.jsonl", varied)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    if not (folder / "many.jsonl").exists():
        write_all(folder)
    pack = folder / "pack"
    result = command(
        "index", "--primekg", folder / "kg.csv", "--vocab", folder, "-o", pack, memory=True
    )
    print("index: {:.0f} s, {:.2f} GB".format(*result))
    for name in ("one", "abbreviation", "many"):
        with tempfile.TemporaryDirectory() as workspace:
            seconds, peak = command(
                "link", folder / f"{name}.jsonl", "-w", workspace, "--knowledge", pack, memory=True
            )
        print(f"link, {name}: {seconds:.2f} s, {peak:.2f} GB")
    print(f"{MENTIONS / seconds:,.0f} distinct mentions a second")
