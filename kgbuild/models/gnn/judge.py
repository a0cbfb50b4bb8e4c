"""The last step: the readers' scores and the pair's subgraph, fused into probabilities.

It learns from scores that were made out of fold. So it sees the readers' real mistakes, which are
what the graph has to mend, and its probabilities are calibrated.
"""

import zlib
from collections.abc import Mapping, Sequence
from itertools import accumulate, product
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from kgbuild.graph.subgraphs import NoteSubgraphs
from kgbuild.models.gnn.fitting import answers, fit, grouped, pair_losses
from kgbuild.models.gnn.inputs import Batch, Names, Tables, batch_of, tables_of
from kgbuild.models.gnn.network import GraphNetwork
from kgbuild.models.gnn.text import Distances
from kgbuild.models.gnn.tokens import long
from kgbuild.models.linear import Scores, label_weights
from kgbuild.models.readers import UNKNOWN, Arrays, Judged, softmax
from kgbuild.records import CURATED, GENERATED, SOURCES

_GRAPH, _LAYERS, _HIDDEN, _WORDS = 16, 2, 32, 4096
# At the rate of the rest, the GNN learns the training notes by heart.
_EPOCHS, _RATE, _GRAPH_RATE = 4, 4e-3, 4e-4
_WITHHELD = 0.1  # How often a step goes without the types or a source, as users' notes may.
_PAIRS_AT_ONCE = 512
Odds = NDArray[np.float64]


class Case(NamedTuple):
    """Some pairs of a note, with all that is known of them. Gold is there only for training."""

    note: NoteSubgraphs
    scores: Scores
    distances: NDArray[np.int64]
    implied: Sequence[int] = ()
    stated: Sequence[int] = ()
    usual: NDArray[np.float64] = np.zeros(0)  # Passed on to the reconciling.
    close: Scores | None = None  # The close reader's scores for the stated pairs.


class _Graphs(NamedTuple):
    tables: Tables
    words: Tensor
    starts: Tensor


def _graphs(note: NoteSubgraphs, names: Names) -> _Graphs:
    """A concept's features are the words of its name, so that the model depends on no pack."""
    words = [list[str]() for _ in note.mentions] + [c.name.lower().split() for c in note.concepts]
    numbers = [zlib.crc32(word.encode()) % _WORDS for name in words for word in name]
    starts = list(accumulate(map(len, words), initial=0))[:-1]
    return _Graphs(tables_of(note, names), long(numbers), long(starts))


class _Fusion(nn.Module):
    def __init__(self, widths: Sequence[int], labels: int, names: Names | None) -> None:
        super().__init__()
        self.mix = nn.Linear(sum(widths), 2 * labels + 1)
        self.scores, self.distances = nn.Linear(sum(widths), _HIDDEN), Distances(_HIDDEN)
        self.out = nn.Sequential(nn.GELU(), nn.Linear(_HIDDEN, 2 * labels + 1))
        for parameter in (*self.mix.parameters(), *self.out.parameters()):
            nn.init.zeros_(parameter)
        # It starts as the mean of the readers, each of which may have some of the answers.
        for start, width in zip(accumulate(widths, initial=0), widths, strict=False):
            own = torch.eye(2 * labels + 1, width)
            own[:labels] /= len(widths)
            self.mix.weight.data[:, start : start + width] = own
        if names:
            self.words = nn.EmbeddingBag(_WORDS, _GRAPH)
            nn.init.zeros_(self.words.weight)
            self.graph = GraphNetwork(names, _GRAPH, _LAYERS)
            self.read = nn.Sequential(nn.Dropout(0.2), nn.Linear(3 * _GRAPH, _HIDDEN, bias=False))
            nn.init.zeros_(self.read.get_parameter("1.weight"))  # The graph has to earn its say.

    def forward(
        self, scores: Tensor, distances: Tensor, graphs: tuple[_Graphs, Batch] | None
    ) -> Tensor:
        hidden = self.scores(scores / 3) + self.distances(distances)
        if graphs:
            (tables, words, starts), pairs = graphs
            hidden = hidden + self.read(self.graph(self.words(words, starts), tables, pairs))
        return self.mix(scores) + self.out(hidden)  # type: ignore[no-any-return]


def _withhold(graphs: _Graphs, pairs: Batch) -> tuple[_Graphs, Batch]:
    tables = graphs.tables
    if torch.rand(()) < _WITHHELD:
        graphs = graphs._replace(tables=tables._replace(types=torch.zeros_like(tables.types)))
    for source in (CURATED, GENERATED):
        if torch.rand(()) < _WITHHELD:
            kept = tables.sources[pairs.edges] != SOURCES.index(source)
            pairs = pairs._replace(edges=pairs.edges[kept], ends=pairs.ends[kept])
    return graphs, pairs


def _linked_only(case: Case) -> Case:
    rows = [row for row, label in enumerate(case.stated) if label != UNKNOWN]
    note = case.note._replace(pairs=tuple(case.note.pairs[row] for row in rows))
    return Case(note, case.scores[rows], case.distances[rows])


def _blended(asked: Odds, close: Scores, shares: Sequence[float]) -> Odds:
    return softmax(shares[0] * np.log(asked.clip(1e-12)) + shares[1] * close)


def _shares(asked: Odds, close: Scores, stated: Sequence[int]) -> list[float]:
    """The judge's say and the close reader's, under which the gold is likeliest."""

    def likelihood(shares: Sequence[float]) -> float:
        return float(np.log(_blended(asked, close, shares)[range(len(stated)), stated]).sum())

    steps = [tenths / 10 for tenths in range(11)]
    return list(max(product(steps[1:], steps), key=likelihood))


def _boost(odds: Odds, stated: Sequence[int]) -> list[float]:
    """How far to favour the rarer labels, for the best macro-F1 that these probabilities expect."""

    def expected(boost: NDArray[np.float64]) -> float:
        chosen = np.eye(len(boost))[(odds * boost).argmax(1)]
        return float(((chosen * odds).sum(0) / (chosen + odds).sum(0)).sum())

    rarity = label_weights(stated, odds.shape[1], 1)
    options = [((rarity / rarity.min()) ** power).clip(1, 5) for power in np.linspace(0, 0.6, 7)]
    return list(max(options, key=expected).tolist())


class Judge:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = dict(settings)
        self._names = Names(*settings["graph"]) if settings["graph"] else None
        self.boost = np.array(settings["boost"])
        self._network = _Fusion(settings["widths"], len(self.boost), self._names)

    @classmethod
    def fit(
        cls, cases: Sequence[Case], widths: Sequence[int], labels: int, graph: bool, seed: int
    ) -> Self:
        stated = [label for case in cases for label in case.stated if label != UNKNOWN]
        names = Names.seen_in([case.note for case in cases]) if graph else None
        settings: dict[str, Any] = {"widths": list(widths), "graph": names, "boost": [1.0] * labels}
        typical = np.mean([len(case.scores) for case in cases]), len(stated) / len(cases)

        def lesson(case: Case) -> tuple[Any, ...]:
            graphs = _graphs(case.note, names) if names else None
            both = graphs and (graphs, batch_of(case.note.pairs, graphs.tables))
            return torch.from_numpy(case.scores), long(case.distances), both, *map(long, case[3:5])

        def loss(batch: tuple[Any, ...]) -> Tensor:
            scores, distances, graphs, *gold = batch
            output = judge._network(scores, distances, graphs and _withhold(*graphs))
            related, labels, linked = pair_losses(output, *gold)
            return (related + labels) / float(typical[0]) + linked / typical[1]

        with torch.random.fork_rng():
            torch.manual_seed(seed)
            judge = cls(settings)
            epochs = round(_EPOCHS * min(4, max(1, 128 / len(cases))))
            fit(
                grouped(judge._network, ("words.", "graph.", "read."), _GRAPH_RATE, _RATE),
                list(map(lesson, cases)),
                loss,
                epochs,
                seed,
            )
        judge = cls.restore(*judge.stored())
        odds = np.vstack([judge(_linked_only(case)).asked for case in cases])
        if close := [case.close for case in cases if case.close is not None]:
            settings["shares"] = shares = _shares(odds, np.vstack(close), stated)
            odds = _blended(odds, np.vstack(close), shares)
        return cls.restore({**settings, "boost": _boost(odds, stated)}, judge.stored()[1])

    def blended(self, asked: Odds, close: Scores) -> Odds:
        """Its own answers to some pairs, with the close reader's."""
        return _blended(asked, close, self._settings["shares"])

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        judge = cls(settings)
        judge._network.load_state_dict({name: torch.from_numpy(a) for name, a in arrays.items()})
        # In single precision, a pair's last digits would depend on the pairs batched with it.
        judge._network.eval().double()
        return judge

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return self._settings, {n: p.float().numpy() for n, p in self._network.state_dict().items()}

    @torch.inference_mode()
    def __call__(self, case: Case) -> Judged:
        graphs = _graphs(case.note, self._names) if self._names else None
        parts = [torch.zeros(0, 2 * len(self.boost) + 1, dtype=torch.double)]
        for start in range(0, len(case.scores), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            both = graphs and (graphs, batch_of(case.note.pairs[some], graphs.tables))
            scores = torch.from_numpy(case.scores[some]).double()
            parts.append(self._network(scores, long(case.distances[some]), both))
        related, labels, linked = answers(torch.cat(parts))
        return Judged(
            related.sigmoid().numpy(), labels.softmax(1).numpy(), linked.softmax(1).numpy()
        )
