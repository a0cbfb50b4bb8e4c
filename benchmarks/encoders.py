"""The bundled encoder in float32, bfloat16 and int8, and under ONNX Runtime: time and accuracy.

Needs `onnx` and `onnxruntime`, which kgbuild does not.
"""

import copy
import tempfile
import warnings
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import torch
from common import benchmark_pack, built, timed
from onnxruntime.quantization import quantize_dynamic
from robustness import show

from kgbuild import models
from kgbuild.models.corpus import Corpus
from kgbuild.workspace import Workspace


class Exportable(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids, attention_mask):
        mask = (~attention_mask[:, None, None, :]).float() * -1e4
        return self.encoder(input_ids=input_ids, attention_mask=mask).last_hidden_state


class Session(torch.nn.Module):
    def __init__(self, path):
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(path, options)

    def forward(self, **inputs):
        (states,) = self.session.run(None, {name: x.numpy() for name, x in inputs.items()})
        return SimpleNamespace(last_hidden_state=torch.from_numpy(states))


def variants(encoder, folder):
    plain, names = copy.deepcopy(encoder).float(), ["input_ids", "attention_mask"]
    yield "float32", plain
    yield "bfloat16", copy.deepcopy(encoder).bfloat16()
    yield "int8", torch.ao.quantization.quantize_dynamic(plain, {torch.nn.Linear})
    example = torch.ones(2, 8, dtype=torch.long), torch.ones(2, 8, dtype=torch.bool)
    axes = {name: {0: "windows", 1: "tokens"} for name in names}
    torch.onnx.export(
        Exportable(plain).eval(),
        example,
        folder / "a.onnx",
        input_names=names,
        dynamic_axes=axes,
        dynamo=False,
    )
    yield "ONNX float32", Session(folder / "a.onnx")
    quantize_dynamic(folder / "a.onnx", folder / "b.onnx", per_channel=True)
    yield "ONNX int8", Session(folder / "b.onnx")


def main(workspace, folder):
    model, data = models.load(models.BUNDLED), Corpus.of(Workspace(workspace)).labelled
    reader = model.parts["encoder"]
    for name, encoder in variants(reader._network.encoder, folder):
        reader._network.encoder = encoder
        seconds = min(
            timed(lambda: [reader.find(graph.text) for _, graph in data])[1] for _ in range(2)
        )
        show(f"{name}, {seconds:.2f} s:", model, data)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        main(built("maccrobat", "test", benchmark_pack(scratch)), Path(scratch))
