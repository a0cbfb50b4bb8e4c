"""Trains the bundled model: python tools/bundled_model.py [CHECKPOINT]"""

import logging
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

from common import benchmark_pack, built, unlabelled, write_notes

import kgbuild
from kgbuild import models

if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("kgbuild").setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as scratch:
        workspace, folder = (
            built("maccrobat", "train", benchmark_pack(scratch)),
            models.folder_of(models.BUNDLED),
        )
        kgbuild.train(
            workspace,
            folder,
            from_scratch=True,
            unlabelled=write_notes(Path(scratch, "cases.jsonl"), unlabelled(500)),
            checkpoint=next(iter(sys.argv[1:]), None),
        )
    # Unlike a user's model, this one is public.
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)
