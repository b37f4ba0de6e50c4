import sys

import numpy as np
import pytest

pytest.importorskip("torch")

from gops.bots._champion import network
from gops.solver import win_model
from gops.training.command import make_parser, positive_int


def rebuild(workdir, module, *arguments, **options):
    return workdir.run(
        *arguments, command=[sys.executable, "-m", f"gops.training.{module}"], **options
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "option", "shipped"),
    [
        ("champion", "--iterations", network.DATA),
        ("learners", "--iterations", network.FILES["learner"]),
        ("win_model", "--max-steps", win_model.DATA),
    ],
)
def test_a_trial_writes_the_same_arrays_and_leaves_the_shipped_file(
    workdir, module, option, shipped
):
    before = shipped.read_bytes()
    assert "Wrote trial" in rebuild(workdir, module, option, 2, "--out", "trial").stdout
    assert shipped.read_bytes() == before
    with np.load(workdir / "trial") as trial, np.load(shipped) as expected:
        assert list(trial) == list(expected)
        assert all(trial[name].shape == expected[name].shape for name in expected)


def test_the_margin_model_asks_for_the_tables(workdir):
    assert "gops solve" in rebuild(workdir, "margin_model", "--out", "trial", status=1).stderr
    assert not (workdir / "trial").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "."], "is a folder"),
        (["--out", "missing/trial"], "does not exist"),
        (["--steps", "0"], "whole number from 1"),
    ],
)
def test_bad_options_are_refused_before_any_work(workdir, capsys, arguments, message):
    parser = make_parser(None, workdir / "shipped")
    parser.add_argument("--steps", type=positive_int)
    with pytest.raises(SystemExit):
        parser.parse_args(arguments)
    assert message in capsys.readouterr().err
