"""The encoder in each precision: its time, and its accuracy by cross-validation on train.

python benchmarks/encoders.py [CHECKPOINT]. Needs `onnx` and `onnxruntime`, which kgbuild does not.
"""

import copy
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import onnxruntime
import torch
from common import benchmark_pack, built, show_counts, timed
from onnxruntime.quantization import quantize_dynamic

from kgbuild.models.ablation import scored
from kgbuild.models.corpus import Corpus
from kgbuild.models.gnn.bert import Bert
from kgbuild.models.gnn.encoder import load_base
from kgbuild.models.readers import Course, folds_of
from kgbuild.models.training import Trainer
from kgbuild.options import TrainingOptions
from kgbuild.temporal.labels import Scheme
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


def variants(reader, folder):
    settings, arrays = reader.stored()
    plain, names = load_base(settings)[1].eval(), ["input_ids", "attention_mask"]
    tuned = {name.removeprefix("encoder."): torch.from_numpy(a) for name, a in arrays.items()}
    plain.load_state_dict(tuned, strict=False)
    for precision in (torch.float32, torch.bfloat16):
        yield f"kgbuild, {precision}", Bert(plain.config.to_dict(), plain.state_dict(), precision)
        yield f"transformers, {precision}", copy.deepcopy(plain).to(precision)
    yield "transformers, int8", torch.ao.quantization.quantize_dynamic(plain, {torch.nn.Linear})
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


def main(workspace, folder, checkpoint):
    corpus = Corpus.of(Workspace(workspace))
    trainer = Trainer("gnn", Course(Scheme(), TrainingOptions()), checkpoint)
    folds, seconds = defaultdict(list), Counter()
    for held_out in folds_of(corpus.notes, 2):
        bench = trainer.bench([note for note in corpus.notes if note.patient_id not in held_out])
        own = [each for each in corpus.labelled if each.graph.patient_id in held_out]
        reader = bench.parts["encoder"]
        for name, encoder in variants(reader, folder):
            reader._network.encoder = encoder
            folds[name].append((own, trainer.cases(bench, own)))
            seconds[name] += timed(list, map(reader.find, (x.graph.text for x in own)))[1]
    judges = [trainer.judge(cases, graph=True) for _, cases in next(iter(folds.values()))]
    for name, own in folds.items():
        crossed = zip(judges, own[::-1], strict=True)
        counts = [each for judge, fold in crossed for each in scored(judge, Scheme(), *fold)]
        show_counts(f"{name}, {seconds[name]:.1f} s:", counts)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        train = built("maccrobat", "train", benchmark_pack(scratch))
        main(train, Path(scratch), Path([*sys.argv[1:], scratch][0]))
