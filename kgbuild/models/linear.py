"""A linear classifier over named features. They are hashed, so a model holds no list of words."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_COLUMNS = 1 << 17
Row = Sequence[int]
Scores = NDArray[np.float32]


def hashed(features: Iterable[str], bias: bool = True) -> Row:
    found = {zlib.crc32(feature.encode()) % _COLUMNS for feature in features}
    return sorted(found | {0} if bias else found)


def label_weights(labels: Sequence[int], count: int, power: float) -> NDArray[np.float64]:
    """More for the rare labels, since the measures count all alike."""
    return (  # type: ignore[no-any-return]
        len(labels) / np.bincount(np.array(labels, int), minlength=count).clip(1) / count
    ) ** power


class Linear(NamedTuple):
    weights: NDArray[np.float16]

    @classmethod
    def fit(
        cls,
        rows: Sequence[Row],
        labels: Sequence[int],
        strengths: Iterable[float],
        count: int,
        svm: float | None = None,
    ) -> "Linear":
        """A logistic regression over `count` labels or, given its C, an L2-regularised SVM."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import LinearSVC

        # One faint example of each label, so that a small corpus or fold may lack any of them.
        rows = [*rows, *[[0]] * count]
        used, columns = np.unique(np.fromiter(chain(*rows), np.int32), return_inverse=True)
        bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = csr_array((np.ones(len(columns)), columns.astype(np.int32), bounds))
        learner: Any = LogisticRegression(C=0.05, max_iter=500)
        if svm:
            learner = LinearSVC(C=svm, dual=True, tol=0.01, max_iter=5000, random_state=0)
        learner.fit(matrix, [*labels, *range(count)], [*strengths, *[0.1] * count])
        weights = np.zeros((_COLUMNS, count), np.float16)
        # With two labels there is one column of weights, which is the second's.
        weights[used, -len(learner.coef_) :] = learner.coef_.T
        weights[0, -len(learner.coef_) :] += learner.intercept_
        return cls(weights)

    def scores(self, rows: Sequence[Row]) -> Scores:
        """No row may be empty."""
        if not rows:
            return np.zeros((0, self.weights.shape[1]), np.float32)
        taken = self.weights.take(np.fromiter(chain(*rows), np.int32), axis=0).astype(np.float32)
        return np.add.reduceat(taken, np.cumsum([0, *map(len, rows[:-1])]))

    def strongest(self, features: Iterable[str], label: int, most: int) -> dict[str, float]:
        """The features that most favour a label over the others, or go against it."""
        weights = {name: self.scores([hashed([name], bias=False)])[0] for name in features}
        pulls = {name: round(float(own[label] - own.mean()), 3) for name, own in weights.items()}
        return dict(sorted(pulls.items(), key=lambda item: -abs(item[1]))[:most])
