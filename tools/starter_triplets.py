"""Makes graphs/triplets.jsonl: a model's triplets for the common concepts and the sample's.

python tools/starter_triplets.py MACCROBAT_TRAIN PACK ENDPOINT REPLIES_FOLDER
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import kgbuild
from kgbuild.files import resource
from kgbuild.workspace import Workspace


def concept_names(notes: Path, pack: str, workspace: Path) -> Counter[str]:
    kgbuild.link(notes, workspace, pack)
    linked = Workspace(workspace).all_notes()
    return Counter(g.concept.name for note in linked for g in note.groundings if g.concept)


def main(train: str, pack: str, endpoint: str, replies: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        common = concept_names(Path(train), pack, Path(scratch, "train"))
        sample = concept_names(resource("graphs/notes.jsonl"), "starter", Path(scratch, "sample"))
        terms = [name for name, count in common.items() if count > 1] + list(sample)
        workspace = Path(scratch, "terms")
        summary = kgbuild.generate(workspace, endpoint, terms=terms, knowledge=pack, cache=replies)
        print(summary)
        if summary["remaining"]:
            sys.exit("Some requests failed. Run this again.")
        kgbuild.export(workspace, resource("graphs/triplets.jsonl"), "triplets")


if __name__ == "__main__":
    main(*sys.argv[1:])
