from pathlib import Path

OFFSET = int(Path(__file__).with_name("offset.txt").read_text())


def bid(view):
    return view.hand[(view.stake + OFFSET) % len(view.hand)]
