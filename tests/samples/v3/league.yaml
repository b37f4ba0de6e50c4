seed: 3
games: 103
seats: 3
rules: {cards: 3}
limits: {bid_seconds: 30, load_seconds: 60}
# No built-ins, since a change to their code would stop the resume.
bots: [counts, dice, face]
