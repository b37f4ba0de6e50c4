def first_from(hand, rank):
    return next((card for card in hand if card >= rank), hand[0])
