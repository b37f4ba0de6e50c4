name: Champions
seed: 23
matches: 2
target: 25
seats: 3
rules: {cards: 8}
limits: {bid_seconds: 30, load_seconds: 60}
bots:
  - champion
  - {bot: champion, params: {adapt: false}, name: safe}
  - expert
  - one-up
  - face-value
