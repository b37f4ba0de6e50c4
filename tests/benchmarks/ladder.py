"""Measures `champion`'s levels. Run `python -m tests.benchmarks.ladder [GAMES]`."""

import sys
from math import sqrt
from statistics import fmean, stdev

from gops import play_game
from gops.bots._levels import LEVELS, is_absurd

FIRST_SEED = 1_000_000  # the levels were tuned on lower seeds


def one_over(view):
    """Bid one over the prize, or the nearest card to that."""
    return min(view.hand, key=lambda card: abs(card - view.prize - 1.1))


def saver(view):
    """Keep the high cards for stakes of 10 or more, and bid any low card for the rest."""
    if view.stake >= 10:
        return view.hand[-1]
    return view.rng.choice([card for card in view.hand if card < 10] or view.hand[:1])


BEGINNERS = {
    "random": "random",
    "bid the prize": "face-value",
    "one over the prize": one_over,
    "save the high cards": saver,
}


def level(number):
    return {"bot": "champion", "params": {"level": number}}


def play(players, games, first_seed=FIRST_SEED):
    return [play_game(players, seed=first_seed + game, strict=True) for game in range(games)]


def win_rate(results):
    """Return the first player's percentage of wins, and the half-width of its 95% range."""
    shares = [100 * each.winners.count(each.players[0]) / len(each.winners) for each in results]
    return fmean(shares), 1.96 * stdev(shares) / sqrt(len(shares))


def absurd_bids(results):
    """Count the second player's absurd bids: those where it had a choice, and the others."""
    chosen = forced = 0
    for result in results:
        turns = result.games[0].turns
        for number, turn in enumerate(turns):
            if is_absurd(turn.bids[1], turn.stake, 13):
                no_choice = all(is_absurd(each.bids[1], turn.stake, 13) for each in turns[number:])
                chosen, forced = chosen + (not no_choice), forced + no_choice
    return chosen, forced


def main(games):
    print(f"Percent of {games} games won by the player on the left, against levels 1 to 5")
    duels = {number: [] for number in LEVELS}
    for seats in (2, 4):
        for name, beginner in BEGINNERS.items():
            cells = []
            for number in LEVELS:
                results = play([beginner, *[level(number)] * (seats - 1)], games)
                duels[number] += results if seats == 2 else []
                cells.append(f"{win_rate(results)[0]:.0f}")
            print(f"| {name} | {seats} | {' | '.join(cells)} |", flush=True)
        if seats == 2:
            steps = [win_rate(play([level(n + 1), level(n)], 2 * games)) for n in LEVELS[:-1]]
            cells = [f"{rate:.0f} ± {error:.0f}" for rate, error in steps]
            label = f"a bot that is one level higher ({2 * games} games)"
            print(f"| {label} | 2 | {' | '.join(cells)} | |")
    for number, results in duels.items():
        chosen, forced = (count / len(results) for count in absurd_bids(results))
        print(f"Level {number}: absurd bids a game: {chosen:.3f} by choice, {forced:.3f} forced")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
