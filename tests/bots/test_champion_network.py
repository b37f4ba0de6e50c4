import numpy as np
import pytest

from gops import play_match
from gops.bots._champion import network
from gops.bots._champion.network import turn_inputs, value_inputs
from gops.bots._champion.policy import MultiplayerTurn
from gops.errors import GopsError
from gops.solver.win_model import read_layers


@pytest.mark.parametrize("name", network.FILES)
def test_the_networks_give_exactly_what_whole_numbers_do(name):
    rows, inputs_of = [], value_inputs if name == "value" else turn_inputs

    def recorder(view):
        rows.append(inputs_of(MultiplayerTurn(view).position))
        return view.rng.choice(view.hand)

    play_match([recorder, "random", "one-up", "random", "pot-hunter"], target=80, seed=0)
    inputs = np.concatenate(rows)
    signals = inputs.astype(float) * 256
    for layer in read_layers(network.FILES[name], name):
        whole = (layer * 4096).astype(np.int64)
        sums = np.rint(signals).astype(np.int64) @ whole[:-1] + 256 * whole[-1]
        signals = np.maximum(sums, 0) / 4096
    assert np.array_equal(network.run(name, inputs), sums / 4096 / 256)


def test_a_damaged_or_foreign_file_is_named(tmp_path):
    path, whole = tmp_path / "networks.npz", network.DATA.read_bytes()
    for damaged in (b"", whole[:5000], whole[:5000] + bytes(50) + whole[5050:]):
        path.write_bytes(damaged)
        with pytest.raises(GopsError, match=r"networks\.npz cannot be read"):
            read_layers(path, "turn")
    np.savez(path, version=2)
    with pytest.raises(GopsError, match="another version"):
        read_layers(path, "turn")
