# Other people's bots. Run it with --skip-broken --out results to get a report to hand out.
# For a Moodle or Canvas export, the entry is `hand-ins: export.zip`.
# See docs/tutorials/first-contest.md.
# There is no seed here: a fresh one is drawn, which no bot can guess, and printed at the end.
name: Class tournament
games: 200
sandbox: true  # hand-ins get it anyway, but these are plain files
limits: {bid_seconds: 1, load_seconds: 10, memory_mb: 1024}
bots:
  - class/*.py
  - random
