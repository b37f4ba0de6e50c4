bids = 0


def bid(view):
    global bids
    bids += 1
    return view.hand[(bids // 5 + view.hands[1][0]) % len(view.hand)]
