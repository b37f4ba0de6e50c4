"""Rebuilds the data that the built-in bots ship with. Nothing that plays imports this package.

- `champion`: the turn and value networks for three to seven seats.
- `learners`: the network that predicts other strong players at such a table.
- `exploitability`: measures how often a trained rival beats `champion` at such a table.
- `win_model`: the networks that estimate the chance of winning for two players.
- `margin_model`: the least-squares estimate of the margin in points for two players.
"""

from importlib.util import find_spec

if not all(map(find_spec, ["torch", "pytorch_optimizer", "numba"])):
    # With this `name`, `python -m gops.training...` prints the message and no traceback.
    raise ImportError(
        'gops.training needs PyTorch: run `pip install -e ".[train]"` in your clone of gops',
        name=__name__,
    )
