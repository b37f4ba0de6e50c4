import numpy as np


def bid(view):
    return view.hand[np.random.randint(len(view.hand))]
