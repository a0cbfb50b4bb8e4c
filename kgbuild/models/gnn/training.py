"""Training the GNN model."""

import logging
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from kgbuild import progress
from kgbuild.graph.subgraphs import subgraphs
from kgbuild.models.drafter import Drafter, examples, label_weights, out_of_fold
from kgbuild.models.features import Layout
from kgbuild.models.gnn.encoder import load_encoder
from kgbuild.models.gnn.inputs import Names, NoteInputs, PairInputs, note_inputs, pair_inputs
from kgbuild.models.gnn.model import GnnModel
from kgbuild.models.gnn.network import Network
from kgbuild.options import TrainingOptions
from kgbuild.records import CURATED, GENERATED, SOURCES, Note, NoteGraph
from kgbuild.temporal.labels import LABELS

ENCODER_RATE, HEAD_RATE = 1e-4, 1e-3
# The network is the more sure of itself, so this gives the two about an equal say.
LINEAR_SHARE = 0.75
# How often a step goes without the types or a knowledge source, as users' notes may.
_WITHHELD = 0.1
log = logging.getLogger(__name__)


class _Batch(NamedTuple):
    """A note is a batch, since all its pairs share one pass of the encoder."""

    note: NoteInputs
    pairs: PairInputs
    targets: torch.Tensor
    weights: torch.Tensor


def _batches(
    data: Sequence[tuple[Note, NoteGraph]], tokenizer: Any, folds: int
) -> tuple[list[_Batch], Names]:
    # Drafts from a model that had seen the answers would be too good to learn from.
    drafters = out_of_fold([note for note, _ in data], folds)
    taught = [(graph, own) for note, graph in data if (own := examples(note))]
    notes = [
        subgraphs(g._replace(draft=drafters[g.patient_id].draft(g)), [e.pair for e in own])
        for g, own in taught
    ]
    names = Names.seen_in(notes)
    boost = label_weights([example.label for _, own in taught for example in own], 0.5)
    batches = []
    for note, (_, own) in zip(notes, taught, strict=True):
        inputs = note_inputs(note, tokenizer, names)
        pairs = pair_inputs(note.pairs, inputs, Layout(note.text, note.mentions))
        targets = torch.tensor([LABELS.index(example.label) for example in own])
        weights = torch.tensor([example.weight for example in own]) * torch.tensor(boost)[targets]
        batches.append(_Batch(inputs, pairs, targets, weights))
    return batches, names


def _withhold(batch: _Batch, chance: random.Random) -> tuple[NoteInputs, PairInputs]:
    note, pairs = batch.note, batch.pairs
    if chance.random() < _WITHHELD:
        note = note._replace(types=note.types * (torch.arange(len(note.types)) >= len(note.spans)))
    for source in (CURATED, GENERATED):
        if chance.random() < _WITHHELD:
            kept = note.sources[pairs.edges] != SOURCES.index(source)
            pairs = pairs._replace(edges=pairs.edges[kept], ends=pairs.ends[kept])
    return note, pairs


def _fit(network: Network, batches: list[_Batch], options: TrainingOptions) -> Network:
    tuned = [
        (n.startswith("encoder."), p) for n, p in network.named_parameters() if p.requires_grad
    ]
    groups = [
        {"params": [p for in_encoder, p in tuned if in_encoder], "lr": ENCODER_RATE},
        {"params": [p for in_encoder, p in tuned if not in_encoder], "lr": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    steps = options.epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps), 1)
    )
    chance = random.Random(options.seed)
    typical = sum(float(batch.weights.sum()) for batch in batches) / len(batches)
    network.train()
    for epoch in range(1, options.epochs + 1):
        chance.shuffle(batches)
        total = 0.0
        for batch in progress.track(batches, f"Epoch {epoch}", len(batches)):
            note, pairs = _withhold(batch, chance)
            logits = network(note, network.encode(note), pairs)
            losses = torch.nn.functional.cross_entropy(logits, batch.targets, reduction="none")
            loss = (losses * batch.weights).sum() / typical
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_([p for _, p in tuned], 1.0)
            optimizer.step()
            schedule.step()
            total += loss.item()
        log.info("Epoch %d of %d: loss %.3f", epoch, options.epochs, total / len(batches))
    return network


def train(data: Sequence[tuple[Note, NoteGraph]], options: TrainingOptions) -> GnnModel:
    tokenizer, encoder = load_encoder(options.encoder)
    batches, names = _batches(data, tokenizer, options.folds)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(options.seed)
        network = _fit(Network(encoder, names), batches, options)
    drafter = Drafter.fit([note for note, _ in data])
    return GnnModel(tokenizer, network, names, drafter, LINEAR_SHARE)
