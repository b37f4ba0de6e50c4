"""A seed gives the same bids on any processor."""

import hashlib
import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from gops import play_match
from gops.bots.champion import Champion

DIGEST = "abe823b3d2d6e9e1"


def digest():
    """Cover every bit of every mix, because one bit can change a bid."""
    mixes = []
    for seats in range(3, 8):
        champion = Champion()

        def recorded(view, champion=champion):
            mixes.append(champion.mix(view))
            return view.rng.choices(view.hand, mixes[-1].values())[0]

        opponents = ["one-up", "random", "face-value"] * 2
        ties = ("carry", "discard")[seats % 2]
        play_match([recorded, *opponents[: seats - 1]], target=45, ties=ties, seed=1, strict=True)
    return hashlib.sha256(repr(mixes).encode()).hexdigest()[:16]


def test_a_seed_gives_the_same_bids():
    assert digest() == DIGEST


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86 instruction sets")
def test_an_old_processor_gives_the_same_bids():
    optional = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
    old = {"NPY_DISABLE_CPU_FEATURES": " ".join(optional), "OPENBLAS_CORETYPE": "Nehalem"}
    command = [sys.executable, __file__]
    printed = subprocess.check_output(command, env=os.environ | old, text=True)
    assert printed.strip() == DIGEST


if __name__ == "__main__":
    print(digest())
