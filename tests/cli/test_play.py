import json
import subprocess
import sys

import pytest

from gops.display.cards import read_card, read_cards
from tests.conftest import wait_for

THREE = ("--cards", 3, "--prizes", "2,3,1")
EVERY_CARD = "".join(f"{card}\n" for card in range(1, 14))


@pytest.mark.parametrize(
    ("card", "spellings"),
    [
        (13, ["k", "K", "king", "13", " King of spades ", "ks", "K♥\ufe0f"]),
        (1, ["A", "1", "ace", "\ufeffa", "01"]),
        (10, ["T", "10♠", "ten", "♣ 10", "１０"]),
        (12, ["q"]),
        (None, ["", "0", "14", "-1", "kk", "s", "1.0", "1 2", "quit"]),
    ],
)
def test_cards_are_read_as_people_type_them(card, spellings):
    assert {read_card(text) for text in spellings} == {card}


def test_a_list_of_cards_may_hold_ranges():
    assert read_cards("A, 3 9-J,K-Q", "--hand") == [1, 3, 9, 10, 11, 13, 12]


def test_with_no_arguments_it_starts_against_champion(workdir):
    screen = workdir.run("play", typed=EVERY_CARD).stdout
    assert ", Level 5 [" in screen
    assert "gops play --level 1" in screen
    assert "turn by turn" in screen
    assert screen.isascii()
    assert "\x1b" not in screen


def test_json_has_the_documented_shape_and_prompts_stay_out_of_it(workdir):
    result = workdir.json(
        "play", "human:Player One", "one-up", *THREE, "--seed", 7, typed="1\n3\n\n"
    )
    assert result == {
        "seed": 7,
        "players": ["Player One", "one-up"],
        "totals": [3, 2],
        "winners": ["Player One"],
        "faults": [],
        "games": [{"prizes": [2, 3, 1], "bids": [[1, 3, 2], [3, 1, 2]], "scores": [3, 2]}],
        "complete": True,
    }
    assert workdir.json("replay") == result


def test_a_typo_or_a_spent_card_gets_one_line_and_the_prompt_again(workdir):
    typed = "x\n\nK\nhlep\nhelp\nrules\nhistory\n3\n3\nhistory\nhint all\n1\n\n"
    screen = workdir.run("play", "face-value", *THREE, typed=typed).stdout
    for expected in [
        "'x' is not a card; type a card that you hold, or help.\nYour bid:",
        "The K is not in this game.",
        "did you mean 'help'?",
        "The 3 is already used. You hold A 2.\nYour bid:",
        "that nobody else made",
        "No turn has been played yet.",
        "ignoring the fixed order",
        "Enter plays 2",
        "You and face-value share the game, with 3 points each.",
    ]:
        assert expected in screen


def test_the_reveal_says_why(workdir):
    typed = "3\n3\n1\n" + "2\n2\n2\n" + "1\n1\n3\n"
    screen = workdir.run("play", "human:A", "human:B", "human:C", *THREE, typed=typed).stdout
    assert "The 3s tie and cancel. C takes 2." in screen
    assert "the pot carries 3" in screen
    assert "Prize A + pot 3 = 4 points" in screen
    assert "the pot of 6 is lost" in workdir.run("play", "face-value", "face-value", *THREE).stdout


def test_seven_players_with_long_names_fit_80_columns(workdir):
    humans = [f"human:{'名前' * 12}{number}" for number in range(2)]
    typed = "".join(f"{card}\n{14 - card}\n" for card in range(1, 14)) * 20
    screen = workdir.run(
        "play", *humans, *["face-value", "random"] * 2, "one-up", "--target", 40, typed=typed
    )
    assert "Score sheet" in screen.stdout
    assert (
        max(len(line) + line.count("名") + line.count("前") for line in screen.stdout.splitlines())
        <= 80
    )


def test_from_memory_hides_what_the_others_have_spent(workdir):
    screen = workdir.run(
        "play", "one-up", *THREE, "--from-memory", typed="1\nhistory\nquit\n"
    ).stdout
    screen += workdir.run("resume", typed="quit\n").stdout
    assert screen.count("(hidden)") == 3
    assert "*?" in screen


@pytest.mark.parametrize("ending", ["quit", "end of input", "kill"])
@pytest.mark.slow
def test_resume_goes_on_as_if_nothing_had_happened(workdir, ending):
    play = ("play", "human", "counter", "random", "--target", 60, "--seed", 424242)
    bids = (EVERY_CARD * 9).splitlines(keepends=True)
    unbroken = workdir.json(*play, typed="".join(bids))
    head, tail = "".join(bids[:17]), "".join(bids[17:])
    if ending == "kill":
        with workdir.start(*play) as process:
            process.stdin.write(head)
            process.stdin.flush()
            wait_for(lambda: "Turn 5 of 13, game 2" in process.stdout.readline())
            process.kill()
    else:
        workdir.run(*play, typed=head + "quit\n" * (ending == "quit"), status=int(ending != "quit"))
    so_far = workdir.json("replay")
    assert (so_far["seed"], so_far["winners"], so_far["complete"]) == (None, [], False)
    assert so_far["games"][1]["prizes"] == unbroken["games"][1]["prizes"][:4]
    assert "424242" not in workdir.run("replay").stdout
    assert workdir.json("resume", typed=tail) == unbroken
    assert "already over" in workdir.run("resume", status=2).stderr


def test_a_forfeit_survives_resume_and_replay_runs_no_bot(workdir):
    workdir.write("bots/b.py", "open('ran', 'w')\ndef bid(view):\n    return 3")
    first = workdir.run("play", "b", *THREE, "--save", "g.jsonl", typed="1\n2\nquit\n")
    assert "b forfeits on turn 2 (illegal): bots/b.py:3" in first.stderr
    result = workdir.json("resume", typed="3\n")
    assert (result["winners"], len(result["faults"])) == (["You"], 1)
    (workdir / "bots/ran").unlink()
    assert "forfeits on turn 2" in workdir.run("replay", "g.jsonl").stdout
    assert not (workdir / "bots/ran").exists()


def test_a_bot_can_spoil_neither_the_json_nor_the_typed_bids_nor_the_save(workdir):
    workdir.add_broken("floods", "reads", "wanders")
    play = ("play", "floods", "reads", "wanders", "human", *THREE, "--save", "g.jsonl")
    result = workdir.json(*play, typed="3\n2\n1\n")
    assert result["games"][0]["bids"][3] == [3, 2, 1]
    assert [fault["bot"] for fault in result["faults"]] == ["reads"]
    assert workdir.json("replay", "g.jsonl") == result


def test_a_breakpoint_stops_in_the_bot_and_has_the_keyboard(workdir):
    workdir.write("bots/b.py", "def bid(view):\n    breakpoint()\n    return 1")
    screen = workdir.run("play", "b", "random", "--cards", 1, typed="p view.prize + 41\nc\n").stdout
    assert "(Pdb) 42" in screen


def test_a_config_seats_its_players_and_flags_win(workdir):
    workdir.write(
        "t.yaml",
        "seed: 3\ntarget: 9\nrules: {cards: 2}\n"
        "bots: [human, {name: '-2', bot: one-up, params: {by: 2}}]",
    )
    whole = workdir.json("play", "--config", "t.yaml", "--target", 1, typed="1\n2\n2\n1\n" * 9)
    assert (whole["players"], whole["seed"]) == (["You", "-2"], 3)
    out = workdir.run(
        "play",
        "--config",
        "t.yaml",
        "--cards",
        4,
        "--seed",
        0,
        "--format",
        "json",
        "--",
        "-2",
        "random",
    )
    named = json.loads(out.stdout)
    assert (named["seed"], len(named["games"][0]["prizes"])) == (0, 4)
    assert max(named["totals"]) >= 9


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("play randon", "did you mean 'random'"),
        ("play" + " random" * 8, "2 to 7 players"),
        ("play --prizes 1,3 --cards 3", "missing: 2"),
        ("play --prizes 1,x", "'x' is not a card"),
        ("play --cards 14", "--cards"),
        ("play --config none.yaml", "none.yaml: No such file"),
        ("play --save mine.txt", "already exists"),
        ("play perfect", "gops solve"),
        ("resume", "no saved game"),
        ("replay mine.txt", "not a saved game"),
        ("tournament mine.txt --resume", "--resume needs --out"),
    ],
)
def test_bad_input_exits_2_with_its_cause(workdir, arguments, cause):
    workdir.write("mine.txt", "keep me")
    assert cause in workdir.run(*arguments.split(), status=2).stderr
    assert (workdir / "mine.txt").read_text() == "keep me"


def test_play_goes_on_when_it_cannot_save(workdir):
    home = workdir.write("file", "")
    result = workdir.run("play", "random", *THREE, typed="1\n2\n3\n", env={"GOPS_HOME": str(home)})
    assert result.stderr.count("Cannot save") == 1


def test_a_narrow_console_shows_everything(workdir):
    narrow = {"env": {"PYTHONIOENCODING": "cp1252"}}
    assert (
        "\\u540d"
        in workdir.run("play", "human:名", "random", *THREE, typed="1\n2\n3\n", **narrow).stdout
    )
    assert "[table|json]" in workdir.run("play", "--help", **narrow).stdout.replace(
        "<", "["
    ).replace(">", "]")
    assert "tournament" in workdir.run("--help", **narrow).stdout


@pytest.mark.parametrize("players", [("random", "random"), ("human", "random")])
def test_a_closed_pipe_ends_quietly_and_is_no_forfeit(workdir, players):
    with workdir.start("play", *players, "--target", 5000) as process:
        process.stdout.close()
        _, errors = process.communicate(EVERY_CARD)
    assert (process.returncode, errors) == (1, "")


def test_importing_gops_or_a_worker_loads_nothing_heavy():
    code = "import sys, gops, gops.hosting.pool, gops.hosting.bot_process,"
    code += "gops.evaluation.findings,"
    code += "gops.bots.expert, gops.bots.perfect;"
    code += "print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typer", "yaml", "tabulate", "numpy", "numba", "dask", "rich"} & set(loaded)


def test_bots_may_rewrap_or_close_their_output(workdir):
    rewrap = (
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\nsys.stderr.close()\n"
    )
    workdir.write(
        "bots/b.py", rewrap + "def bid(view):\n    print('hello', flush=True)\n    return 1"
    )
    screen = workdir.run("play", "b", "b", "--cards", 1).stdout
    assert (screen.count("hello"), "share the game" in screen) == (2, True)


def test_a_fault_shows_the_calls_through_the_authors_files_in_play_and_check(workdir):
    workdir.write(
        "bots/_lib.py",
        "def pick(view, n):\n    return pick(view, n - 1) if n else view.rng.choice([])",
    )
    workdir.write("bots/b.py", "import _lib\ndef bid(view):\n    return _lib.pick(view, 30)")
    workdir.write("t.yaml", "rules: {cards: 1}\nbots: [b, random]")
    calls = [
        "bots/b.py:3: return _lib.pick(view, 30)",
        "bots/_lib.py:2: return pick(view, n - 1) if n else view.rng.choice([]) (31 times)",
    ]
    played = workdir.run("play", "--config", "t.yaml").stderr
    checked = workdir.run("check", "b", "--config", "t.yaml", status=1).stdout
    for shown in (played, checked):
        assert [
            line.strip() for line in shown.partition("recent last:\n")[2].splitlines()[:2]
        ] == calls
        assert "random.py" not in shown


def test_it_says_once_that_the_result_can_no_longer_change(gops):
    screen = gops("play", "one-up", "face-value", "--prizes=4,3,2,1,5", "--seed=1")
    assert screen.count("Nobody can catch one-up in this game") == 1
    assert screen.index("Turn 3.") < screen.index("Nobody can catch") < screen.index("Turn 4.")


def test_it_says_who_won_each_game_of_a_match_and_a_pipe_is_offered_no_other(gops):
    typed = "\n".join("132" + "123" + "312" + "123" * 3) + "\n"
    screen = gops("play", "face-value", *THREE, "--target=12", typed=typed)
    for line in ("You win game 1, 4 to 2.", "face-value wins game 2", "face-value share game 3"):
        assert line in screen
    assert "again" not in screen


def test_every_screen_fits_40_columns(gops, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    typed = "help\nrules\nhint\nhint all\nnonsense\n1\nhistory\n1\n2\n3\n4\n5\n"
    screen = ""
    for seats in (2, 7):
        players = (f"human:{'Student One ' * 5}", "--level=1", f"--seats={seats}")
        screen += gops("play", *players, "--cards=5", "--seed=1", typed=typed)
        screen += gops("replay", "--review") + gops("replay", "--full") + gops("stats")
    assert [line for line in screen.splitlines() if len(line) > 40 and "bid: " not in line] == []
