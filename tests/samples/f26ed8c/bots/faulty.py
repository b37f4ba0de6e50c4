def bid(view):
    if view.prize == 2 and len(view.hand) > 3:
        raise ValueError("an early two")
    return view.hand[-1]
