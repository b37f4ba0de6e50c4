"""The game loop, for every command that plays, and the players whose bids are made for them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import add
from typing import Any

from gops.game.contest import BidFunction, BidRequest, Player, Result, Setup
from gops.game.faults import Fault, Forfeit
from gops.game.rules import CARDS_IN, KING, Card, Game, MatchScore, settle_turn
from gops.game.seeds import contest_seeds, derive_seeds
from gops.game.state import Seat, State, View, public_state

_CARD_BITS = [1 << card for card in range(KING + 1)]  # looking one up is faster than shifting


class Halt(BaseException):
    """A player stops the contest unfinished, and it is nobody's fault."""


class Referee:
    """Runs contests at one table.

    `watch` is shown the contest after each turn. An exception in `interrupts` stops the contest,
    and any other is a forfeit by the player that raised it. With `start`, a game is played on from
    that position. With `seed_names`, those decide the players' random numbers, not their seats.
    """

    def __init__(
        self,
        players: Sequence[Player],
        setup: Setup,
        *,
        watch: Callable[[Result], None] | None = None,
        interrupts: tuple[type[BaseException], ...] = (Halt, KeyboardInterrupt),
        start: State | None = None,
        seed_names: Sequence[str] | None = None,
    ) -> None:
        self._players = forcing_ties(players, setup.tie_turns) if setup.tie_turns else players
        self._names = tuple([player.name for player in players])
        self._setup, self._watch, self._interrupts = setup, watch, interrupts
        self._is_midway = start is not None
        self._start = start or setup.start(len(players))
        self._seed_names = seed_names
        self._seed = 0
        self._games: tuple[Game, ...] = ()

    def play(self, seed: int) -> Result:
        setup, seeds = self._setup, contest_seeds(seed, self._seed_names)
        self._seed, self._games = seed, ()
        self._faults: tuple[Fault, ...] = ()
        self._start_players(seeds[1:])
        self._match = match = MatchScore(len(self._names), setup.target) if setup.target else None
        while True:
            game = self._play_game(setup.deck(seeds[0], len(self._games)))
            self._games += (game,)
            if match is None:
                return Result(seed, self._names, game.scores, self._games, self._faults)
            match.add_game(game.scores)
            if match.over:
                return Result(seed, self._names, match.totals, self._games, self._faults)

    def play_reseated(self, seed: int) -> Result:
        """Play as a tournament does: with `seed_names`, the seats are those of `seating`."""
        if self._seed_names and len(self._names) > 2:
            order = seating(seed, self._seed_names)
            self._players = [self._players[seat] for seat in order]
            self._names = tuple(self._names[seat] for seat in order)
            self._seed_names = [self._seed_names[seat] for seat in order]
        return self.play(seed)

    def _start_players(self, seeds: Sequence[int]) -> None:
        self._seats: list[tuple[int, Seat, BidFunction]] = []
        self._remote_seats: list[tuple[int, BidRequest]] = []
        for index, player in enumerate(self._players):
            seat = Seat(index, self._start, self._setup.target, seeds[index])
            try:
                self._seats.append((index, seat, player.start(seat)))
            except BaseException as error:
                self._seats.append((index, seat, lowest_card))
                self._forfeit(seat, error, turn=len(self._start._turns) + 1)
            else:
                if player.request_bid:
                    self._remote_seats.append((index, player.request_bid))

    def _play_game(self, deck: Sequence[Card]) -> Game:
        """Keep the position in local variables, since a new State each turn is a third slower."""
        start, games, watch, ties = self._start, self._games, self._watch, self._setup.rules.ties
        hands, scores, pot = list(start._held), list(start.scores), start.pot
        turns = start._turns
        if self._is_midway:
            face_down = [prize for prize in deck if prize in start.prizes_left]
            deck = [start.prize, *face_down] if start.prize else face_down
        for prize in deck:
            public = (prize, pot, turns, games)
            for index, request_bid in self._remote_seats:
                request_bid(public, CARDS_IN[hands[index]])
            bids: tuple[Card, ...] = ()
            for index, seat, get_bid in self._seats:
                view = View()  # this is `new_view`, without the cost of a call
                view._public, view._prize, view._seat = public, prize, seat
                view._hand = hand = CARDS_IN[hands[index]]
                try:
                    bid = get_bid(view)
                    if type(bid) is not int or bid not in hand:
                        bid = self._players[index].source_map.legal_card(bid, hand)
                except BaseException as error:
                    self._forfeit(seat, error, len(turns) + 1)
                    bid = hand[0]
                hands[index] -= _CARD_BITS[bid]
                bids += (bid,)
            turn, pot = settle_turn(prize, pot, bids, scores, ties)
            turns += (turn,)
            if watch:
                watch(self._so_far(Game(turns, tuple(scores))))
        return Game(turns, tuple(scores))

    def _forfeit(self, seat: Seat, error: BaseException, turn: int) -> None:
        if isinstance(error, self._interrupts):
            raise error
        player = self._players[seat.index]
        forfeit = player.source_map.to_forfeit(error)
        fault = Fault(player.name, forfeit.kind, forfeit.message, len(self._games) + 1, turn)
        # A failure to start is found before the first bids, but is listed among them by seat.
        self._faults = tuple(
            sorted([*self._faults, fault], key=lambda f: (f.game, f.turn, self._names.index(f.bot)))
        )
        self._seats[seat.index] = (seat.index, seat, lowest_card)
        self._remote_seats = [each for each in self._remote_seats if each[0] != seat.index]

    def _so_far(self, game: Game) -> Result:
        totals = tuple(map(add, self._match.totals, game.scores)) if self._match else game.scores
        games = (*self._games, game)
        return Result(self._seed, self._names, totals, games, self._faults, complete=False)


def seating(seed: int, names: Sequence[str]) -> list[int]:
    """Return the players' indices in the order that they sit for one contest of a tournament.

    Each draws a lot by its name, so the order of `names` has no say. Two players need not move.
    """
    lots = [derive_seeds(seed, b"seat " + name.encode(errors="surrogatepass")) for name in names]
    return sorted(range(len(names)), key=lots.__getitem__) if len(names) > 2 else [0, 1]


def lowest_card(view: View) -> Card:
    """What is played for a bot that has forfeited."""
    return view.hand[0]


def forcing_ties(players: Sequence[Player], tie_turns: int) -> list[Player]:
    """Have the others copy the first player for so many turns of each game."""
    leader = players[0]
    leaders_bid: Card | None = None  # None once the leader has forfeited

    def start_leader(seat: Seat) -> BidFunction:
        nonlocal leaders_bid
        leaders_bid = None
        get_bid = leader.start(seat)

        def bid(view: View) -> Card:
            nonlocal leaders_bid
            leaders_bid = None
            leaders_bid = leader.source_map.legal_card(get_bid(view), view.hand)
            return leaders_bid

        return bid

    def follower(player: Player) -> Player:
        def start(seat: Seat) -> BidFunction:
            get_bid = player.start(seat)

            def bid(view: View) -> Any:
                _, _, turns, _ = public_state(view)
                return leaders_bid if leaders_bid and len(turns) < tie_turns else get_bid(view)

            return bid

        return player.wrapped(start)

    return [leader.wrapped(start_leader), *map(follower, players[1:])]


def replaying(earlier: Result, player: Player, show_turns: bool) -> Player:
    """Repeat a player's bids and fault from an earlier contest, and then let it play on.

    With `show_turns` it is asked on the repeated turns too, and its answers are ignored. That
    restores a bot's memory and its random generators.
    """
    fault = next((each for each in earlier.faults if each.bot == player.name), None)

    def start(seat: Seat) -> BidFunction:
        get_bid = lowest_card if fault else player.start(seat)

        def bid(view: View) -> Any:
            _, _, turns, games = public_state(view)
            game, turn = len(games), len(turns)
            if fault and (game + 1, turn + 1) == (fault.game, fault.turn):
                raise Forfeit(fault.kind, fault.message)
            played = earlier.games[game].plain_turns if game < len(earlier.games) else ()
            if turn >= len(played):
                return get_bid(view)
            if show_turns:
                with suppress(Exception, SystemExit):
                    get_bid(view)
            _, _, bids, _ = played[turn]
            return bids[seat.index]

        return bid

    return player.wrapped(start)
