"""Samples a record for the report: how each bot bids, and some contests to watch.

The first few contests of each outcome are kept for each pair of bots. So their number depends on
the number of pairs, and not on the number of contests played.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, permutations, zip_longest
from random import Random
from typing import NamedTuple, TypeAlias

from gops.game.contest import Result, Setup
from gops.game.rules import Card, Game
from gops.game.seeds import deal_seeds
from gops.records.reader import Contest, Record
from gops.stats.standings import Standings
from gops.tournament.schedule import Schedule

MAX_BOTS_IN_GRID = 200
"""The report's head-to-head grid shows this many bots, so only their pairs can be opened."""

_MAX_PAIRS_FOR_GAMES, _MAX_PAIRS_FOR_MATCHES = 3000, 1000
_MAX_WINS_A_SIDE, _WINS_TO_SHARE = 10, 1600
_MAX_NUMBERS = 1_000_000
"""A number takes at most three characters of JSON."""
_NUMBERS_IN_HEADING = 50
"""The space that a contest takes without its turns, roughly."""
_MIN_GAMES_HELD = 30
_GAMES_COUNTED_A_BOT, _MOST_GAMES_COUNTED = 1500, 20_000


class SampledContest(NamedTuple):
    number: int
    """Its place in the record, from 1."""
    result: Result
    """Without its games."""
    games_played: int
    games: tuple[bytes, ...]
    """The last games. Each turn is its prize, stake, winning seat and bids.

    If nobody won the turn, the winning seat is the number of players.
    """


Outcome: TypeAlias = tuple[str, str, bool, bool, bool]
"""How a contest went for two of its players: the upper, the lower, whether they were level,
whether the upper failed to win, and whether either forfeited. So a side's best outcome sorts first.
The names of level players are sorted."""


class RecordSample(NamedTuple):
    bid_counts: dict[str, Counter[tuple[Card, Card]]]
    """How often each bot made each (prize, bid)."""
    contests: list[SampledContest]


def sample_record(record: Record, standings: Standings, schedule: Schedule) -> RecordSample:
    """Only the contests to be shown are replayed, as that is slow."""
    games = GameSampler(standings, record.setup, schedule.settings.seats)
    bids: dict[str, Counter[tuple[Card, Card]]] = defaultdict(Counter)
    fewest = min((row.played for row in standings.standings if row.played), default=1)
    share = min(_GAMES_COUNTED_A_BOT / fewest, _MOST_GAMES_COUNTED / max(standings.played, 1))
    draw, deals = Random(0).random, standings.contests_per_table
    is_cut = not (standings.complete or standings.bracket or schedule.is_old)
    uncounted = deal_seeds(schedule.seed, range(deals, deals + 1)) if is_cut else []
    for number, line in record.lines():
        contest = record.decode(number, line)
        if contest.seed in uncounted:  # the standings count only whole passes
            break
        counts = standings.have_met(contest.players)
        if not counts and not standings.bracket:  # a disqualification is part of a knockout's story
            continue
        if counts and draw() < share / schedule.games_per_contest:
            for seat, name in enumerate(contest.players):
                bids[name].update(_own_bids(contest, seat, record.setup.rules.cards))
        forfeited = [fault.bot for fault in contest.faults]
        if outcomes := games.wanted_for(contest.players, contest.totals, forfeited):
            games.add(number, record.replay(number, contest), outcomes)
    return RecordSample(bids, games.sample())


def _own_bids(contest: Contest, seat: int, cards: int) -> list[tuple[Card, Card]]:
    """Leave out what was played for a bot after it forfeited."""
    pairs = [pair for g in contest.games for pair in zip(g.prizes, g.bids[seat], strict=True)]
    for fault in contest.faults:
        if fault.bot == contest.players[seat]:
            del pairs[(fault.game - 1) * cards + fault.turn - 1 :]
    return pairs


class GameSampler:
    def __init__(self, standings: Standings, setup: Setup, seats: int) -> None:
        ties = [tie.players for round in reversed(standings.bracket or []) for tie in round]
        most = _MAX_PAIRS_FOR_MATCHES if setup.target else _MAX_PAIRS_FOR_GAMES
        pairs = dict.fromkeys(map(frozenset, [*ties, *islice(_pairs_that_met(standings), most)]))
        self._rivals = {(a, b) for pair in islice(pairs, most) for a, b in permutations(pair)}
        count = max(len(self._rivals) // 2, 1)
        self._wins_a_side = max(1, min(_WINS_TO_SHARE // count, _MAX_WINS_A_SIDE))
        self._numbers_in_game = setup.rules.cards * (3 + seats)
        self._games_held = max(_MIN_GAMES_HELD, _MAX_NUMBERS // self._numbers_in_game // count)
        self._kept: dict[Outcome, list[SampledContest]] = {}

    def wanted_for(
        self, players: Sequence[str], totals: Sequence[int], forfeited: Sequence[str]
    ) -> list[Outcome]:
        """Return the outcomes of a contest that still need an example."""
        places = [-1 if name in forfeited else totals[seat] for seat, name in enumerate(players)]
        top = max(places)
        has_winner = places.count(top) == 1
        wanted = []
        for (a, a_place), (b, b_place) in combinations(zip(players, places, strict=True), 2):
            if (a, b) not in self._rivals:
                continue
            is_level = a_place == b_place
            if b_place > a_place or (is_level and b < a):
                a, a_place, b, b_place = b, b_place, a, a_place
            won, has_forfeit = has_winner and a_place == top, b_place < 0
            outcome = (a, b, is_level, not won, has_forfeit)
            is_plain = not has_forfeit and (won or (is_level and a_place == top))
            if len(self._kept.get(outcome, ())) < (self._wins_a_side if is_plain else 1):
                wanted.append(outcome)
        return wanted

    def add(self, number: int, contest: Result, outcomes: Iterable[Outcome]) -> None:
        games = tuple(map(_packed, contest.games[-self._games_held :]))
        sampled = SampledContest(number, contest._replace(games=()), len(contest.games), games)
        for outcome in outcomes:
            self._kept.setdefault(outcome, []).append(sampled)

    def sample(self) -> list[SampledContest]:
        """Return what fits in the report, in the order of the record.

        Each side of each pair gets its best result, even if matches must be cut short to make room.
        """
        by_side: dict[tuple[str, ...], list[list[SampledContest]]] = defaultdict(list)
        for outcome in sorted(self._kept):
            by_side[outcome[:2]].append(self._kept[outcome])
        chosen = {kinds[0][0].number: kinds[0][0] for kinds in by_side.values()}
        length = self._games_held
        while length > 1 and self._size(chosen.values(), length) > _MAX_NUMBERS:
            length -= 1
        room = _MAX_NUMBERS - self._size(chosen.values(), length)
        for contest in _in_turn(_in_turn(kinds) for kinds in by_side.values()):
            size = self._size([contest], length)
            if contest.number not in chosen and size <= room:
                chosen[contest.number] = contest
                room -= size
        return [each._replace(games=each.games[-length:]) for _, each in sorted(chosen.items())]

    def _size(self, contests: Iterable[SampledContest], length: int) -> int:
        return sum(
            _NUMBERS_IN_HEADING + min(len(contest.games), length) * self._numbers_in_game
            for contest in contests
        )


def _pairs_that_met(standings: Standings) -> Iterator[tuple[str, str]]:
    """Return the pairs among the top two bots, then among the top three, and so on."""
    names = [row.name for row in standings.standings[:MAX_BOTS_IN_GRID]]
    pairs = ((above, name) for index, name in enumerate(names) for above in names[:index])
    return ((above, name) for above, name in pairs if above in standings.head_to_head[name])


def _packed(game: Game) -> bytes:
    return bytes(
        number
        for prize, stake, bids, winner in game.plain_turns
        for number in (prize, stake, len(bids) if winner is None else winner, *bids)
    )


def _in_turn(groups: Iterable[Iterable[SampledContest]]) -> Iterator[SampledContest]:
    """Yield the first of each group, then the second of each, and so on."""
    return (contest for layer in zip_longest(*groups) for contest in layer if contest)
