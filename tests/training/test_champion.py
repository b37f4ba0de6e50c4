import numpy as np
import pytest

pytest.importorskip("torch")

from gops.bots._champion import network
from gops.bots._champion.features import CARD_MASKS, policy_inputs, value_inputs
from gops.errors import GopsError
from gops.training.champion import vector_env
from gops.training.champion.networks import ActorCritic, to_tensor
from gops.training.champion.trainer import Trainer, TrainingConfig
from gops.training.champion.update import policy_loss


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def late_games(rng):
    return vector_env.play_noisy_opening(rng, vector_env.mixed_games(rng, 300, 3, 13), 9)


def stored_arrays(path):
    with np.load(path) as arrays:
        return {name: (array.dtype, array.tolist()) for name, array in arrays.items()}


def test_the_modules_compute_what_the_bot_does(rng, late_games):
    model, inputs = ActorCritic.load(), value_inputs(late_games)
    expected = network.softmax(network.run("value", inputs) * [1, 0])[:, 0]
    assert model.win_probabilities(inputs) == pytest.approx(expected, abs=0.01)
    turns = vector_env.turn_up_random(rng, late_games)
    inputs, legal = policy_inputs(turns), CARD_MASKS[turns.hands[:, 0]]
    expected = network.softmax(network.run("policy", inputs) - 1000 * (1 - legal))
    assert model.bid_probabilities(inputs, legal) == pytest.approx(expected, abs=0.03)


def test_loading_and_saving_changes_no_weight(tmp_path):
    ActorCritic.load().save(tmp_path / "copy")
    assert stored_arrays(tmp_path / "copy") == stored_arrays(network.DATA)


def test_a_weight_that_does_not_fit_16_bits_is_refused(tmp_path):
    model = ActorCritic.load()
    model.value.biases[0].detach()[0] = 8
    with pytest.raises(GopsError, match="value network is too large"):
        model.save(tmp_path / "networks.npz")
    assert not list(tmp_path.iterdir())


def test_the_policy_loss_is_least_at_the_softmax_of_the_action_values():
    values, legal = to_tensor(np.array([[0.1, 0.3, 0.9, 0.2]])), to_tensor(np.array([[1, 1, 0, 1]]))
    best, uniform = (values / 0.1).requires_grad_(), (values * 0).requires_grad_()
    for logits in (best, uniform):
        policy_loss(logits, legal, values, entropy_coef=0.1).backward()
    assert best.grad.abs().max() < 1e-6
    assert uniform.grad[0, 1] < 0 < uniform.grad[0, 0]
    assert uniform.grad[0, 2] == 0


def test_training_learns_and_writes_a_file_like_the_shipped_one(rng, late_games, tmp_path):
    model, inputs = ActorCritic.random(rng), value_inputs(late_games)
    shipped = ActorCritic.load().win_probabilities(inputs)
    trainer, agreement = Trainer(model, TrainingConfig(seat_counts=(3,)), rng), []
    for done in range(12):
        trainer.iterate(done / 12)
        agreement.append(np.corrcoef(shipped, model.win_probabilities(inputs))[0, 1])
    assert agreement[-1] > agreement[0] + 0.1
    path = tmp_path / "networks.npz"
    model.save(path)
    for name in ("policy", "value"):
        shapes = [[x.shape for x in network.read(file, name)] for file in (path, network.DATA)]
        assert shapes[0] == shapes[1]


def test_training_against_an_opponent_changes_only_the_model(rng, tmp_path):
    model, opponent = ActorCritic.load(), ActorCritic.load()
    config = TrainingConfig(seat_counts=(4,), games_per_rollout=16)
    trainer = Trainer(model, config, rng, opponent)
    for progress in (0, 0.5):
        trainer.iterate(progress)
    model.save(tmp_path / "model")
    opponent.save(tmp_path / "opponent")
    assert stored_arrays(tmp_path / "opponent") == stored_arrays(network.DATA)
    assert stored_arrays(tmp_path / "model") != stored_arrays(network.DATA)
