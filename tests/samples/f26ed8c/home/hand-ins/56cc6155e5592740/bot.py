def bid(view):
    return view.rng.choice(view.hand[-2:])
