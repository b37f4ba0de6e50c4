from pathlib import Path

from gops.display.text import printable, shortened, table
from gops.entrants.references import BUILT_INS, bot_files, built_in, file_bot
from gops.tournament.listing import Description, describe_built_in, describe_drop_ins


def command() -> None:
    """List the built-in bots, and your own bots in bots/.

    gops bots
        See each bot's name, its params and how it plays.
    gops play one-up by=2
        Play against a bot from the list, with one param changed.
    """
    built_ins = [built_in(file.stem) for file in bot_files(BUILT_INS)]
    _print_table("Built-in", {bot.name: describe_built_in(bot) for bot in built_ins})
    drop_ins = [file_bot(file, Path()) for file in bot_files(Path("bots"))]
    descriptions = describe_drop_ins(drop_ins)
    if drop_ins:
        names = [bot.name for bot in drop_ins]
        _print_table("In bots/", dict(zip(names, descriptions, strict=True)))
    if not all(each.was_loaded for each in descriptions):
        print(
            "A bot marked ? was not loaded, because loading it runs its code.\nTo load and test "
            "it, run `gops check NAME`."
        )
    print("Play against one with `gops play NAME`. Start your own with `gops new NAME`.")


def _print_table(heading: str, descriptions: dict[str, Description]) -> None:
    rows = [
        [
            printable(name),
            shortened(each.params, 60) if each.was_loaded else "?",
            printable(f"BROKEN: {each.problem}") if each.problem else shortened(each.summary, 100),
        ]
        for name, each in descriptions.items()
    ]
    print(table(rows, [heading, "Params", "Plays"], "l"), end="\n\n")
