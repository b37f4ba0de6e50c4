"""Trains champion's networks for three to seven seats by self-play."""

import numpy as np

from gops.bots._champion import network
from gops.training.champion.networks import ActorCritic
from gops.training.champion.trainer import Trainer, TrainingConfig
from gops.training.command import make_parser, positive_int, reporting

_SEED = 1


def main() -> None:
    parser = make_parser(__doc__, network.DATA)
    parser.add_argument(
        "--iterations",
        type=positive_int,
        default=2400,
        metavar="N",
        help="how many times to play games and train on them (default: %(default)s)",
    )
    options = parser.parse_args()
    rng = np.random.default_rng(_SEED)
    with reporting(options.out):
        model = ActorCritic.random(rng)
        trainer = Trainer(model, TrainingConfig(), rng)
        for done in range(options.iterations):
            trainer.iterate(done / options.iterations)
            print(f"Iteration {done + 1:,} of {options.iterations:,}", end="\r", flush=True)
        print()
        model.save(options.out)


if __name__ == "__main__":
    main()
