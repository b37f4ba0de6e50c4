seed: 3
games: 103
seats: 3
rules: {cards: 3}
limits: {bid_seconds: 30, load_seconds: 60}
bots: [counts, random, one-up]
