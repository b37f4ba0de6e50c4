seed: 43
matches: 2
target: 20
pairing: knockout
rules: {cards: 5, ties: discard}
limits: {bid_seconds: 30, load_seconds: 60}
bots: [{hand-ins: export}, dice, random, expert, pot-hunter]
