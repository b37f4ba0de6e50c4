seed: 41
games: 2
rules: {cards: 6}
limits: {bid_seconds: 30, load_seconds: 60}
bots:
  - hand-ins: [handed, export]
  - {name: Team Red, command: sh bots/seeded.sh}
  - {bot: climber, params: {step: 2}}
  - numpy_dice
  - faulty
  - champion
