seed: 44
games: 3
seats: 3
rules: {cards: 6}
limits: {bid_seconds: 30, load_seconds: 60}
bots: [{hand-ins: handed}, dice, champion, expert]
