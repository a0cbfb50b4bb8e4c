from itertools import islice

import pytest
from fuzz import TARGETS, dates, inputs


@pytest.mark.parametrize("name", TARGETS)
def test_a_short_seeded_run_finds_nothing(tmp_path, name):
    for text in islice(inputs(name, 0), 100):
        TARGETS[name][0](text, tmp_path)


@pytest.mark.parametrize("text", ["Fever and rash from 1 May 2020 to 12/2019 and on."])
def test_what_longer_runs_found(tmp_path, text):
    dates(text, tmp_path)
