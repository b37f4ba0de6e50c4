from pathlib import Path
from random import Random

import numpy as np
import pytest

pytest.importorskip("torch")

from gops import Rules, State
from gops.bots._champion import network
from gops.bots._champion.network import TURN_INPUTS, VALUE_INPUTS, turn_inputs, value_inputs
from gops.bots._champion.policy import MultiplayerTurn
from gops.bots._champion.turn_game import TURN_OUTPUTS, TurnGame, split_outputs
from gops.bots.champion import Champion
from gops.errors import GopsError
from gops.solver.win_model import read_layers
from gops.training import self_play
from gops.training.champion import Trainer, predicted_action_values
from gops.training.exploitability import Champions, rivals_shares
from gops.training.learners import average, train_learner
from gops.training.self_play import (
    MLP,
    Networks,
    TurnBatch,
    sample_bids,
    to_tensor,
    turn_batch,
)

SHORT = {"seat_counts": (4,), "games_per_rollout": 16}
CHECKPOINT = Path(__file__).parents[1] / "samples/v1/champion-checkpoint.pt"


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def late_games(rng):
    return self_play.play_noisy_opening(rng, self_play.mixed_games(rng, 300, 3, 13), 9)


def stored_arrays(path):
    with np.load(path) as arrays:
        return {name: (array.dtype, array.tolist()) for name, array in arrays.items()}


def test_the_modules_compute_what_the_bot_does(rng, late_games):
    model, inputs = Networks.load(), value_inputs(late_games)
    expected = network.softmax(network.run("value", inputs) * [1, 0])[:, 0]
    assert model.win_probabilities(inputs) == pytest.approx(expected, abs=0.01)
    inputs = turn_inputs(self_play.turn_up_random(rng, late_games))
    assert np.abs(model.turn.run(inputs) - network.run("turn", inputs)).mean() < 0.01


def test_loading_and_saving_changes_no_weight(tmp_path):
    Networks.load().save(tmp_path / "copy")
    assert stored_arrays(tmp_path / "copy") == stored_arrays(network.DATA)


def test_a_weight_that_does_not_fit_16_bits_is_refused(tmp_path):
    model = Networks.load()
    model.value.biases[0].detach()[0] = 8
    with pytest.raises(GopsError, match="value network is too large"):
        model.save(tmp_path / "networks.npz")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seats", [3, 5, 7])
def test_training_fits_the_payoffs_that_the_search_uses(rng, seats):
    model, games = Networks.load(), self_play.mixed_games(rng, 100, seats, 13)
    games = self_play.turn_up_random(rng, self_play.play_noisy_opening(rng, games, 2))
    games = games._replace(match_noise=games.match_noise + 1)  # so that no game is decided
    turn = TurnGame(games, model.turn.run)
    bids = sample_bids(rng, turn.first_guess)
    certain = (bids.T[:, None] == np.arange(13)[:, None]).astype(np.float32)
    batch = turn_batch(model, games, turn, certain, bids, 1, np.ones(100))
    batch = TurnBatch(*map(to_tensor, batch))
    predicted = predicted_action_values(split_outputs(model.turn(batch.inputs)), batch)
    errors = predicted.detach().numpy() - turn.action_values(certain)[1].T
    assert np.abs(errors * batch.legal.numpy()).max() < 0.01


def test_training_learns_and_writes_a_file_like_the_shipped_one(rng, late_games, tmp_path):
    model, inputs = Networks.random(rng), value_inputs(late_games)
    shipped = Networks.load().win_probabilities(inputs)
    trainer, agreement = Trainer(model, rng, seat_counts=(3,)), []
    for done in range(12):
        trainer.iterate(done / 12)
        agreement.append(np.corrcoef(shipped, model.win_probabilities(inputs))[0, 1])
    assert agreement[-1] > agreement[0] + 0.1
    path = tmp_path / "networks.npz"
    model.save(path)
    for name in ("turn", "value"):
        shapes = [[x.shape for x in read_layers(file, name)] for file in (path, network.DATA)]
        assert shapes[0] == shapes[1]


def test_training_against_champions_changes_only_the_model(rng, tmp_path):
    model, champions = Networks.load(), Champions(adapt=False)
    games = self_play.turn_up_random(rng, self_play.new_games(4, 4, Rules()))
    before, trainer = champions(games), Trainer(model, rng, champions, **SHORT)
    for progress in (0, 0.5):
        trainer.iterate(progress)
    model.save(tmp_path / "model")
    assert np.array_equal(champions(games), before)
    assert stored_arrays(tmp_path / "model") != stored_arrays(network.DATA)


def new_trainer(seed):
    rng = np.random.default_rng(seed)
    return Trainer(Networks.random(rng), rng, **SHORT)


def test_a_run_that_goes_on_from_a_checkpoint_ends_as_an_unbroken_one(tmp_path):
    unbroken, resumed = new_trainer(1), new_trainer(2)
    unbroken.iterate(0)
    unbroken.save_checkpoint(tmp_path / "run")
    resumed.load_checkpoint(tmp_path / "run")
    for name, trainer in (("unbroken", unbroken), ("resumed", resumed)):
        trainer.iterate(0.5)
        trainer.model.save(tmp_path / name)
    assert stored_arrays(tmp_path / "resumed") == stored_arrays(tmp_path / "unbroken")


def test_a_version_1_checkpoint_goes_on(rng):
    """The sample's networks have one hidden unit, to keep it small."""
    widths = (TURN_INPUTS, 1, TURN_OUTPUTS), (VALUE_INPUTS, 1, 1)
    trainer = Trainer(Networks(*(MLP.random(rng, each) for each in widths)), rng, **SHORT)
    trainer.load_checkpoint(CHECKPOINT)
    trainer.iterate(0.5)
    assert trainer.iterations == 3


def test_a_file_that_is_not_a_checkpoint_is_named(tmp_path):
    trainer, path = new_trainer(1), tmp_path / "run"
    trainer.save_checkpoint(path)
    for wrong in (b"", b"notes\n", path.read_bytes()[:5000], network.DATA.read_bytes()):
        path.write_bytes(wrong)
        with pytest.raises(GopsError, match="run is damaged or is not a checkpoint"):
            trainer.load_checkpoint(path)


@pytest.mark.parametrize("seats", [3, 7])
@pytest.mark.parametrize("adapt", [False, True])
def test_a_rival_trains_against_the_mixes_that_the_bot_plays(seats, adapt):
    champions, rng, errors = Champions(adapt), Random(1), []
    for _ in range(3):
        state, bot = State.new(seats), Champion(adapt)
        while len(state.hands[0]) > 1:
            state = state.turn_up(rng.choice(state.prizes_left))
            mixes, view = champions(MultiplayerTurn(state.view(0)).position), state.view(1)
            trained_against = mixes[1, np.subtract(view.hand, 1), 0]
            errors.append(np.abs(trained_against - list(bot.mix(view).values())).sum() / 2)
            state = state.play([rng.choice(hand[-3:]) for hand in state.hands])
    assert np.mean(errors) < 0.05


def test_a_copy_beats_champions_more_often_than_an_untrained_rival(rng):
    rivals = Networks.load(), Networks.random(rng)
    copy, untrained = (rivals_shares(rng, each, Champions(True), 100, 3) for each in rivals)
    assert np.mean(copy) > np.mean(untrained) + 0.1


def test_learners_and_their_average_learn_to_keep_the_king_for_a_big_prize():
    games = network.turn_up(self_play.new_games(2, 3, Rules()), np.array([0, 12]))
    learners = [train_learner(1, 40)]
    for model in (*learners, average(learners, 15)):
        for_ace, for_king = network.softmax(2 * model.run(turn_inputs(games))[:, :13])[:, 12]
        assert for_king > 1.5 * for_ace
