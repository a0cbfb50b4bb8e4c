"""A trained GNN model, and its folder: a manifest and the weights that training changed."""

import os
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from kgbuild import files
from kgbuild.errors import KgbuildError
from kgbuild.graph.subgraphs import NoteSubgraphs
from kgbuild.models.drafter import Drafter
from kgbuild.models.features import Layout
from kgbuild.models.gnn.encoder import fingerprint, load_encoder
from kgbuild.models.gnn.inputs import Names, in_text_order, note_inputs, pair_inputs
from kgbuild.models.gnn.network import Network
from kgbuild.records import Link, NoteGraph
from kgbuild.temporal.labels import LABELS

_WEIGHTS, _DRAFTER = "weights.safetensors", "drafter"
_PAIRS_AT_ONCE = 1024


class GnnModel:
    """`linear_share` is how much of the final logits is the drafter's, the rest the network's."""

    def __init__(
        self, tokenizer: Any, network: Network, names: Names, drafter: Drafter, linear_share: float
    ) -> None:
        self.tokenizer, self.network, self.names = tokenizer, network.eval(), names
        self.drafter, self.linear_share = drafter, linear_share
        network.make_exact()

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "GnnModel":
        with files.undamaged(folder / _WEIGHTS, "Copy or train the model again."):
            if files.file_digest(folder / _WEIGHTS) != manifest["digest"]:
                raise ValueError
        name = os.environ.get("KGBUILD_ENCODER") or manifest["encoder"]
        tokenizer, encoder = load_encoder(name)
        if fingerprint(encoder) != manifest["encoder_fingerprint"]:
            raise KgbuildError(
                f"{name} is not the encoder that this model was trained on, {manifest['encoder']}. "
                "Name a copy of that one in KGBUILD_ENCODER."
            )
        names = Names(manifest["types"], manifest["relations"])
        weights = load_file(folder / _WEIGHTS)
        drafter = Drafter(weights.pop(_DRAFTER).numpy())
        network = Network(encoder, names)
        network.load_state_dict({**encoder.state_dict(prefix="encoder."), **weights})
        return cls(tokenizer, network, names, drafter, manifest["linear_share"])

    def save(self, folder: Path, encoder: str, training: dict[str, Any]) -> None:
        tuned = {n: p.data.half() for n, p in self.network.named_parameters() if p.requires_grad}
        save_file({**tuned, _DRAFTER: torch.from_numpy(self.drafter.weights)}, folder / _WEIGHTS)
        manifest = {
            "system": "gnn",
            "digest": files.file_digest(folder / _WEIGHTS),
            "encoder": encoder,
            "encoder_fingerprint": fingerprint(self.network.encoder),
            "labels": LABELS,
            "linear_share": self.linear_share,
            **self.names._asdict(),
            "training": training,
        }
        files.write_manifest(folder, "model", manifest)

    def draft(self, graph: NoteGraph) -> tuple[Link, ...]:
        return self.drafter.draft(graph)

    @torch.inference_mode()
    def classify(self, note: NoteSubgraphs) -> list[list[float]]:
        if not note.pairs:
            return []
        inputs, layout = (
            note_inputs(note, self.tokenizer, self.names),
            Layout(note.text, note.mentions),
        )
        encoded = self.network.encode(inputs)
        probabilities = []
        for start in range(0, len(note.pairs), _PAIRS_AT_ONCE):
            pairs = note.pairs[start : start + _PAIRS_AT_ONCE]
            deep = self.network(inputs, encoded, pair_inputs(pairs, inputs, layout))
            linear = torch.from_numpy(self.drafter.scores(layout, in_text_order(pairs)))
            probabilities += (
                torch.lerp(deep, linear.double(), self.linear_share).softmax(1).tolist()
            )
        # Reversing LABELS inverts them.
        return [
            row if pair.source < pair.target else row[::-1]
            for pair, row in zip(note.pairs, probabilities, strict=True)
        ]
