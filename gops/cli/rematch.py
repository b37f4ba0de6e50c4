"""What follows a person's contest: a suggested level, and the offer of another."""

import sys
from itertools import chain

from gops.bots._levels import LEVELS
from gops.cli.prompt import EndOfInput, Keyboard
from gops.cli.session import Session
from gops.display.contest import YOU
from gops.display.text import Style, fitted
from gops.entrants.references import at_level, level_of
from gops.entrants.specs import BotSpec, Human
from gops.game.rules import DEFAULT_TARGET, STANDARD
from gops.game.seeds import fresh_seed
from gops.records.saves import Plan, new_save_path, read_saves
from gops.stats.personal import people_in, streak


def play_until_done(session: Session, json_output: bool, greeting: str) -> int:
    """Play a contest and, in a terminal, as many more as are wanted. Return the exit status."""
    status = session.run(json_output, greeting)
    while session.so_far.complete and people_in(plan := session.plan) and not json_output:
        _suggest_level(session)
        if not (sys.stdin.isatty() and sys.stdout.isatty()) or not (again := _offer(plan)):
            break
        session = Session(again, new_save_path(), pace=session.pace)
        status = session.run(json_output, level_text(again))
    return status


def table_level(plan: Plan) -> int | None:
    """Return the level of the table's bots, if they are all `champion` at one level."""
    levels = {level_of(player) for player in plan.players if isinstance(player, BotSpec)}
    return levels.pop() if len(levels) == 1 else None


def level_text(plan: Plan) -> str:
    level = table_level(plan)
    if level == LEVELS[-1]:
        return f"This is level {level}, the hardest. For an easy game, type `gops play --level 1`."
    return f"This is level {level} of {LEVELS[-1]}." if level else ""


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
    from gops.display.commands import shell_command

    rules, target = plan.setup.rules, plan.setup.target
    words = [f"human:{p.name}" for p in plan.players if isinstance(p, Human) and p.name != YOU]
    words += ["--level", str(level)]
    words += ["--seats", str(len(plan.players))] if len(plan.players) > 2 else []
    words += (
        ["--match"] if target == DEFAULT_TARGET else ["--target", str(target)] if target else []
    )
    words += ["--cards", str(rules.cards)] if rules.cards != STANDARD.cards else []
    words += ["--ties", rules.ties] if rules.ties != STANDARD.ties else []
    return f"`{shell_command(['gops', 'play', *words])}`"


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
