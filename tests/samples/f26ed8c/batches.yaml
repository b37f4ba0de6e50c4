seed: 42
games: 106
rules: {cards: 3}
limits: {bid_seconds: 30, load_seconds: 60}
bots: [counts, random]
