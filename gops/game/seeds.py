"""From a seed to the deck's order and each seat's generator.

Everything goes through a one-way hash, so no stream tells anything about another. Stored games
depend on these results, so they must never change.
"""

import os
import struct
from collections.abc import Sequence
from hashlib import blake2b

from gops.game.rules import CARDS_IN, Card, full_suit

MAX_SEED = 2**53 - 1  # the largest integer that every JSON reader keeps whole

_EIGHT_SEEDS = struct.Struct("<8Q")


def fresh_seed() -> int:
    return int.from_bytes(os.urandom(8)) & MAX_SEED


def derive_seeds(seed: int, purpose: bytes = b"contest", number: int = 0) -> tuple[int, ...]:
    """Return eight unrelated 64-bit seeds."""
    return _EIGHT_SEEDS.unpack(blake2b(b"%d %b %d" % (seed, purpose, number)).digest())


def contest_seeds(seed: int, names: Sequence[str] | None = None) -> Sequence[int]:
    """Return the seed of a contest's deck, and then a seed for each seat.

    With `names`, a player's seed follows its name and not its seat. Tournaments need that, or the
    same two streams of random numbers would meet at every table.
    """
    seeds = derive_seeds(seed)
    if names is None:
        return seeds
    own = (b"player " + name.encode(errors="surrogatepass") for name in names)
    return [seeds[0], *[derive_seeds(seed, purpose)[0] for purpose in own]]


def deal_seeds(tournament_seed: int, deals: range) -> list[int]:
    """Return the seeds of the contests that every table plays as these deals."""
    blocks = range(deals.start // 8, deals.stop // 8 + 1)
    seeds = [
        seed & MAX_SEED for at in blocks for seed in derive_seeds(tournament_seed, b"deals", at)
    ]
    return seeds[deals.start % 8 :][: len(deals)]


def deck_order(deck_seed: int, game: int, cards: int) -> list[Card]:
    """Shuffle by reading the seed as a mixed-radix number, which is faster than `Random`."""
    digits = derive_seeds(deck_seed, b"game", game)[0] if game else deck_seed
    left = list(CARDS_IN[full_suit(cards)])
    order = []
    for count in range(cards, 0, -1):
        order.append(left.pop(digits % count))
        digits //= count
    return order
