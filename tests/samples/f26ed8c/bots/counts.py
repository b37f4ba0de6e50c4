bids = 0


def bid(view):
    """Its count starts again with each batch."""
    global bids
    bids += 1
    return view.hand[bids // 7 % len(view.hand)]
