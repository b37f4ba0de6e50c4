"""Trains champion's networks for three to seven seats by self-play."""

import numpy as np

from gops.bots._champion import network
from gops.training.champion.networks import Networks
from gops.training.champion.trainer import Trainer, TrainingConfig
from gops.training.command import make_parser, positive_int, reporting, writable_file

_SEED = 1


def main() -> None:
    parser = make_parser(__doc__, network.DATA)
    parser.add_argument(
        "--iterations",
        type=positive_int,
        default=1500,
        metavar="N",
        help="how many times to play games and train on them (default: %(default)s)",
    )
    parser.add_argument(
        "--checkpoint",
        type=writable_file,
        metavar="FILE",
        help="save the run here after each iteration; if the file exists, continue from it",
    )
    options = parser.parse_args()
    rng = np.random.default_rng(_SEED)
    with reporting(options.out):
        trainer = Trainer(Networks.random(rng), TrainingConfig(), rng)
        if options.checkpoint and options.checkpoint.exists():
            trainer.load_checkpoint(options.checkpoint)
        for done in range(trainer.iterations, options.iterations):
            trainer.iterate(done / options.iterations)
            if options.checkpoint:
                trainer.save_checkpoint(options.checkpoint)
            print(f"Iteration {done + 1:,} of {options.iterations:,}", end="\r", flush=True)
        print()
        trainer.model.save(options.out)


if __name__ == "__main__":
    main()
