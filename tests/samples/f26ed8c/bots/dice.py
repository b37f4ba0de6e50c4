import random


def bid(view):
    return random.choice([view.rng.choice(view.hand), random.choice(view.hand)])
