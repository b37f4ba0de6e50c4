"""Trains `champion`'s networks for three to seven seats.

The value network learns each seat's chance of winning between turns. The turn network learns what
the value network says of each card, given the bids that the other seats made. It also learns to
guess the mixes that the search finds.

`trainer` repeats two steps: `rollout` plays games in `vector_env`, and `update` trains the
`networks` on those games.
"""
