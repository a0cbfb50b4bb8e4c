"""The quick ways to read must give what the plain ones do."""

import pytest
import torch
from helpers import SAMPLE, exported, read_jsonl, write_jsonl

import kgbuild
from kgbuild import models
from kgbuild.models.gnn import encoder, kernels
from kgbuild.models.gnn.bert import Bert
from kgbuild.models.gnn.text import TextNetwork
from kgbuild.models.gnn.tokens import Tokens

TEXTS = [row["text"] for row in read_jsonl(SAMPLE)]


@pytest.mark.parametrize("onednn", [False, kernels._ONEDNN])
def test_the_default_encoder_reads_as_it_does_under_transformers(monkeypatch, onednn):
    settings, arrays = models.load(models.BUNDLED).parts["encoder"].stored()
    tuned = {n[8:]: torch.from_numpy(a) for n, a in arrays.items() if n.startswith("encoder.")}
    monkeypatch.setattr(kernels, "PRECISION", torch.float32)
    monkeypatch.setattr(kernels, "DEVICE", torch.device("cpu"))
    monkeypatch.setattr(kernels, "_ONEDNN", onednn)
    quick_tokenizer, quick = encoder.load_tuned(settings, tuned)
    tokenizer, plain = encoder.load_base(settings)
    plain.eval().load_state_dict(tuned, strict=False)
    text = " ".join(TEXTS) + " Café [SEP] 5µg 中文 😷\x00 İ"
    tokens, own = Tokens(text, tokenizer), Tokens(text, quick_tokenizer)
    assert (own.starts, own.windows.tokens.tolist()) == (
        tokens.starts,
        tokens.windows.tokens.tolist(),
    )
    ids, attended, core, _ = tokens.windows
    assert isinstance(quick, Bert) and not attended.all() and tokenizer.last not in ids[core]
    with torch.inference_mode():
        expected = plain(ids, attended).last_hidden_state[core]
        for network in (quick, kernels.frozen(plain)):
            states = network(ids, attended).last_hidden_state[core]
            assert torch.allclose(states, expected, atol=1e-3)


def test_build_encodes_a_raw_note_once_and_ends_as_its_stages_do(tmp_path, monkeypatch):
    notes = write_jsonl(tmp_path / "n.jsonl", [{"text": text} for text in (*TEXTS, "Fever.")])
    passes, states = [], TextNetwork.states
    monkeypatch.setattr(TextNetwork, "states", lambda *own: passes.append(1) or states(*own))
    kgbuild.build(notes, tmp_path / "once")
    assert len(passes) == 5
    kgbuild.link(notes, tmp_path / "twice")
    kgbuild.build(None, tmp_path / "twice")
    assert len(passes) == 14 and exported(tmp_path / "once") == exported(tmp_path / "twice")
