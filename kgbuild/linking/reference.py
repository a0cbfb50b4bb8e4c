"""scispaCy's own candidate generator, built by its published recipe on any list of names."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nmslib
import numpy as np
from scispacy.candidate_generation import CandidateGenerator
from sklearn.feature_extraction.text import TfidfVectorizer

from kgbuild.files import cache_folder, digest, new_file
from kgbuild.knowledge.pack import Pack
from kgbuild.linking.search import Hit, Search

CANDIDATES = 30
THRESHOLD = 0.7
log = logging.getLogger(__name__)


def index_path(names: Sequence[str]) -> Path:
    return cache_folder() / "scispacy" / f"{digest(names)}.hnsw"


def candidate_generator(concepts_by_name: Mapping[str, Collection[Any]]) -> Any:
    """scispaCy's own index builder raises on current SciPy, so its parts are passed in."""
    names = sorted(concepts_by_name)
    # The recipe's cut-off would leave a small vocabulary with no 3-grams at all.
    rarest = 10 if len(names) > 5000 else 1
    vectorizer = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), min_df=rarest, dtype=np.float32
    )
    path = index_path(names)
    vectors = vectorizer.fit_transform(names)
    kept = np.flatnonzero(vectors.getnnz(axis=1))
    index = nmslib.init(
        method="hnsw", space="cosinesimil_sparse", data_type=nmslib.DataType.SPARSE_VECTOR
    )
    index.addDataPointBatch(vectors[kept])
    if path.exists():
        index.loadIndex(str(path))
    else:
        log.info("Building scispaCy's index of %d names. This is slow, and done once.", len(names))
        index.createIndex({"M": 100, "efConstruction": 2000, "post": 0})
        with new_file(path) as scratch:
            index.saveIndex(str(scratch))
    index.setQueryTimeParams({"efSearch": 200})
    return CandidateGenerator(
        ann_index=index,
        tfidf_vectorizer=vectorizer,
        ann_concept_aliases_list=[names[row] for row in kept],
        kb=SimpleNamespace(alias_to_cuis=concepts_by_name),
    )


def by_scispacy(pack: Pack) -> Search:
    generate = candidate_generator(pack.rows_by_name())

    def search(texts: Sequence[str]) -> list[list[Hit]]:
        return [
            [
                Hit(candidate.concept_id, round(float(score), 4), name, "scispacy")
                for candidate in candidates
                for score, name in zip(candidate.similarities, candidate.aliases, strict=True)
                if score > THRESHOLD
            ]
            for candidates in generate(list(texts), CANDIDATES)
        ]

    return search
