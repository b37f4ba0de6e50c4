import pytest

from gops.game.rules import card_set
from gops.solver.position import exact_value


@pytest.mark.parametrize(
    ("ties", "pot", "expected"),
    [("discard", 0, 7 / 5), ("carry", 0, 25 / 14), ("carry", 2, 104 / 33)],
)
def test_known_fractions(ties, pot, expected):
    assert exact_value(ties, *map(card_set, [(2, 3), (1, 3), (2, 3)]), pot) == pytest.approx(
        expected
    )
