def bid(view):
    return view.prize
