import numpy as np
import pytest

pytest.importorskip("torch")


from gops.solver import win_model
from gops.solver.position import Position
from gops.solver.win_values import exact_edges
from gops.training import win_model as training
from gops.training.win_model import encode_stakes, sample_blocks, train_levels


def test_the_module_computes_what_the_bot_does():
    shipped = win_model.read_networks(5)
    features, _ = encode_stakes(sample_blocks(np.random.default_rng(0), 5, 1).stakes)
    outputs = training.embed(training.to_parameters(shipped.stakes), features).detach().numpy()
    assert outputs == pytest.approx(win_model.run(shipped.stakes, features), abs=0.005)


def test_loading_and_saving_changes_no_weight(tmp_path):
    levels = [map(training.to_parameters, win_model.read_networks(size)) for size in range(1, 13)]
    rounded = [win_model.Networks(*map(training.quantised, level)) for level in levels]
    training.save(rounded, tmp_path / "copy")
    with np.load(tmp_path / "copy") as copy, np.load(win_model.DATA) as shipped:
        assert list(copy) == list(shipped)
        assert all(np.array_equal(copy[name], shipped[name]) for name in shipped)


def test_a_small_model_can_be_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_HAND_WIDTHS", (win_model.HAND_FEATURES, 12, 12, 8))
    monkeypatch.setattr(training, "_STAKE_WIDTHS", (win_model.STAKE_FEATURES, 24, 24, 8))
    training.save([level for level, _ in train_levels([200, 200])], tmp_path / "model.npz")
    monkeypatch.setattr(win_model, "DATA", tmp_path / "model.npz")
    monkeypatch.setattr(win_model, "read_networks", win_model.read_networks.__wrapped__)
    errors = []
    for lead in range(-20, 21, 2):
        position = Position(0b101010, 0b110100, 0b10001000, 5, "carry", lead)
        exact = exact_edges(position)
        errors.append(np.subtract(win_model.estimate_payoffs(position), exact))
    assert np.abs(errors).mean() < 0.1
