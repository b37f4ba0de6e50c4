"""The body of `play` and `resume`: narrates and saves a contest, and offers another."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gops.bots._levels import LEVELS
from gops.cli import unblock_on_ctrl_c
from gops.cli.console import pause, print_stderr
from gops.cli.prompt import EndOfInput, Keyboard, Prompt, Quit
from gops.display.contest import YOU, ContestDisplay
from gops.display.text import Style, fitted, printable
from gops.entrants.references import at_level, level_of
from gops.entrants.specs import BotSpec, Human
from gops.errors import HostingError, InputError
from gops.game.contest import BidFunction, Player, Result, Setup
from gops.game.referee import Halt, Referee, replaying
from gops.game.rules import points_left
from gops.game.seeds import fresh_seed
from gops.game.state import Seat
from gops.hosting.limits import UNLIMITED
from gops.records.format import public_json
from gops.records.saves import Plan, SaveFile, mark_latest, new_save_path, read_saves
from gops.stats.personal import people_in, screen_names, streak

if TYPE_CHECKING:
    from gops.hosting.proxy import Proxy
    from gops.hosting.table import Table

_REVEAL_SECONDS = 0.5
_PLAY_ANY_TABLE = {
    f"gops.bots.{name}"
    for name in ("random", "face_value", "one_up", "pot_hunter", "counter", "crowd", "expert")
}
_INTERRUPTS = (Halt, KeyboardInterrupt, HostingError, BrokenPipeError)


def _progress(result: Result) -> tuple[int, int]:
    return len(result.games), len(result.games[-1].plain_turns) if result.games else 0


def _may_load_late(bot: BotSpec) -> bool:
    """These refuse no table and no such params, so the first prompt need not wait."""
    if level_of(bot):
        return (
            bot.params.keys() <= {"level", "adapt"} and type(bot.params.get("adapt", True)) is bool
        )
    return bot.reference in _PLAY_ANY_TABLE and not bot.params


def _loaded_late(name: str, seat_bot: Callable[[], "Table"]) -> Player:
    """Return a player whose bot is loaded at its first bid."""
    table = cache(seat_bot)

    def start(seat: Seat) -> BidFunction:
        started = cache(lambda: table().players[0].start(seat))
        return lambda view: started()(view)

    return Player(name, start)


class Session:
    def __init__(
        self, plan: Plan, save_path: Path | None, earlier: Result | None = None, pace: float = 0
    ) -> None:
        self.plan, self._earlier, self.pace = plan, earlier, pace
        self._file = SaveFile(save_path, plan) if save_path else None
        self._names = tuple(player.name for player in plan.players)
        self._humans = [player.name for player in plan.players if isinstance(player, Human)]
        self.so_far = earlier or Result(
            plan.seed, self._names, (0,) * len(self._names), (), complete=False
        )
        self.save_path = self._file.path if self._file else None
        self._saved = True
        self._proxies: dict[str, Proxy[Any]] = {}
        self._is_decided = False

    def run(self, json_output: bool, greeting: str, warm_up: Sequence[int] = ()) -> int:
        """Play until the end or a halt, and return the exit status."""
        plan = self.plan
        self._screen = sys.stderr if json_output else sys.stdout
        self._narrating = bool(self._humans) or not json_output
        names = list(screen_names(plan).values())
        self._display = ContestDisplay(names, plan.setup, Style.of(self._screen))
        keyboard = Keyboard(self._screen, secret=len(self._humans) > 1)
        self._prompt = Prompt(keyboard, self._display, plan, self.so_far)
        with keyboard.echo_disabled(), ExitStack() as stack:
            players = self._seat_players(stack)
            for seed in warm_up:
                self._referee(players).play_reseated(seed)
            if self._file:
                self._save()
                mark_latest(self._file.path)
            status = self._play(players, greeting)
        if json_output:
            print(json.dumps(public_json(self.so_far)))
        return status

    def _seat_bots(self, bots: list[BotSpec], stack: ExitStack) -> "Table":
        # Imported here, so that a game whose bots all load late prompts without waiting for them.
        from gops.hosting.table import Table

        plan, start = self.plan, self.plan.setup.start(len(self._names))
        table = Table(bots, start, plan.limits, sandbox=plan.sandbox, terminal=self._screen)
        stack.callback(table.close)
        errors = table.load_errors.items()
        if problems := [f"{name}: {each}" for name, error in errors for each in error.problems]:
            raise InputError(*problems)
        if table.proxies:
            unblock_on_ctrl_c(table.launcher.kill_all)
        self._proxies |= table.proxies
        return table

    def _seat_players(self, stack: ExitStack) -> list[Player]:
        bots = [each for each in self.plan.players if isinstance(each, BotSpec)]
        deferred = list(filter(_may_load_late, bots)) if self.plan.limits == UNLIMITED else []
        at_once = [bot for bot in bots if bot not in deferred]
        players = self._seat_bots(at_once, stack).players if at_once else []
        seated = {player.name: player for player in players}
        seated |= {name: Player(name, self._prompt.start) for name in self._humans}
        seated |= {
            bot.name: _loaded_late(bot.name, partial(self._seat_bots, [bot], stack))
            for bot in deferred
        }
        players = [seated[name] for name in self._names]
        if not self._earlier:
            return players
        return [replaying(self._earlier, each, each.name not in self._humans) for each in players]

    def _referee(
        self, players: list[Player], watch: Callable[[Result], None] | None = None
    ) -> Referee:
        setup, names = self.plan.setup, self.plan.seed_names
        return Referee(players, setup, watch=watch, interrupts=_INTERRUPTS, seed_names=names)

    def _play(self, players: list[Player], greeting: str) -> int:
        try:
            self._say(fitted(greeting, self._display.style.width))
            self.so_far = self._referee(players, self._watch).play(self.plan.seed)
        except KeyboardInterrupt:
            self._say("")
            for place in filter(None, (proxy.interrupted_at() for proxy in self._proxies.values())):
                print_stderr(place)
            return self._pause("Interrupted.", 130)
        except Quit:
            return self._pause("Stopped.", 0)
        except EndOfInput:
            return self._pause("The input ended before the game did.", 1)
        except Halt as halt:
            raise halt.__cause__ or halt from None
        self._save()
        self._say(self._display.verdict(self.so_far))
        ending = f"Seed {self.so_far.seed}."
        if self._file and self._saved and self._humans:
            ending += " `gops replay --review` shows the key turns."
        self._say(fitted(ending, self._display.style.width))
        return 0

    def _pause(self, why: str, status: int) -> int:
        self._save()
        if self._file and self._saved:
            why = fitted(f"{why} To continue, run `gops resume`.", Style.of(sys.stderr).width)
            why += f"\nSaved in {printable(str(self._file.path))}"
        print(why, file=sys.stderr)
        return status

    def _watch(self, so_far: Result) -> None:
        before = self.so_far
        if _progress(so_far) <= _progress(before):
            return  # catching up with a save
        self.so_far = self._prompt.so_far = so_far
        self._save(surely=bool(self._humans))
        for fault in so_far.faults[len(before.faults) :]:
            print_stderr(fault.text)
            if proxy := self._proxies.get(fault.bot):
                for line in proxy.fault_details.get(fault.message, ()):
                    print_stderr(line)
        if self._narrating:
            game = so_far.games[-1]
            if self._humans:  # the window may have been resized
                self._display.style = Style.of(self._screen)
            if self._humans and self._screen.isatty() and sys.stdin.isatty():
                pause(_REVEAL_SECONDS)
            self._say(self._display.reveal(game, with_stake=not self._humans))
            pause(self.pace)
            if len(game.plain_turns) == self.plan.setup.rules.cards:
                self._say(self._display.game_over(so_far))
            elif (
                not self._is_decided and (winner := so_far.sure_winner(self.plan.setup)) is not None
            ):
                self._is_decided = True
                self._say(self._display.decided(winner, points_left(game, self.plan.setup.rules)))

    def _say(self, text: str) -> None:
        if self._narrating:
            print(text, file=self._screen, flush=True)

    def _save(self, surely: bool = True) -> None:
        if not self._file:
            return
        try:
            (self._file.save if surely else self._file.save_now_and_then)(self.so_far)
            self._saved = True
        except OSError as error:
            if self._saved:
                print_stderr(
                    f"Cannot save to {self._file.path}: {error.strerror}. You can keep playing, "
                    "but the game is not being saved. Check the folder and the disk space."
                )
            self._saved = False


def play_until_done(session: Session, json_output: bool, greeting: str) -> int:
    """Play a contest and, in a terminal, as many more as are wanted. Return the exit status."""
    status = session.run(json_output, greeting)
    while session.so_far.complete and people_in(plan := session.plan) and not json_output:
        _suggest_level(session)
        if not (sys.stdin.isatty() and sys.stdout.isatty()) or not (again := _offer(plan)):
            break
        session = Session(again, new_save_path(), pace=session.pace)
        status = session.run(json_output, "")
    return status


def table_level(plan: Plan) -> int | None:
    """Return the level of the table's bots, if they are all `champion` at one level."""
    levels = {level_of(player) for player in plan.players if isinstance(player, BotSpec)}
    return levels.pop() if len(levels) == 1 else None


def _suggest_level(session: Session) -> None:
    plan = session.plan
    (person, *others), level = people_in(plan), table_level(plan)
    if others or not level:
        return
    earlier = read_saves(on_damage=lambda problem: None, without=session.save_path)
    outcome = streak(person, chain([(plan, session.so_far)], earlier))
    if outcome == "win" and level + 1 in LEVELS:
        text = f"Three wins in a row! Try level {level + 1}: {_command(plan, level + 1)}"
    elif outcome == "loss" and level - 1 in LEVELS:
        text = f"Three losses in a row. Try level {level - 1}: {_command(plan, level - 1)}"
    else:
        return
    print(fitted(text, Style.of(sys.stdout).width))


def _command(plan: Plan, level: int) -> str:
    """Spell the command for the same table and rules at another level."""
    from gops.display.commands import setup_options, shell_command

    words = [f"human:{p.name}" for p in plan.players if isinstance(p, Human) and p.name != YOU]
    words += ["--level", str(level)]
    words += ["--seats", str(len(plan.players))] if len(plan.players) > 2 else []
    return f"`{shell_command(['gops', 'play', *words, *setup_options(plan.setup, Setup())])}`"


def _offer(plan: Plan) -> Plan | None:
    """Ask for another contest, and return its plan if one is wanted."""
    levels = {str(level): level for level in LEVELS} if table_level(plan) else {}
    question = f"Play again? (y/n{', or a level 1-5' if levels else ''}): "
    keyboard, plan = Keyboard(sys.stdout, secret=False), plan._replace(seed=fresh_seed())
    while True:
        try:
            answer = keyboard.read(question).strip().lower().removeprefix("level").strip()
        except EndOfInput:
            return None
        if answer in ("", "n", "no", "q", "quit", "exit", "stop"):
            return None
        if answer in ("y", "yes", "ok", "again"):
            return plan
        if level := levels.get(answer):
            players = [p if isinstance(p, Human) else at_level(p, level) for p in plan.players]
            return plan._replace(players=players)
        print("Type y to play again, or n to stop.")
