"""The report in a real browser, which opens only the local file."""

import re
import shutil
from operator import add

import pytest

from gops import read_record, run_tournament
from gops.display.cards import RANKS
from gops.results import game_sample

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]

BOTS = ["random", "face-value", "one-up", "pot-hunter", "counter", "crowd", "flaky"]
ODD_NAMES = [
    "</script><img src=x>",
    "<!--<script>",
    "\"'&amp;`${x}`",
    "فريق 2",
    "long " * 200 + "x",
]

# Presses the right arrow until the last step, and returns what each step showed.
READ_EVERY_STEP = """() => {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
  const steps = [];
  for (let step = 0; step <= document.querySelector("#slider").max; step++) {
    steps.push({
      prize: texts("#prize b"), pot: texts("#pot"), bids: texts(".bid b"),
      hands: [...document.querySelectorAll(".hand")].map((hand) => hand.textContent),
      took: texts(".seat.winner bdi"), cancelled: texts(".cancelled b"),
      ends: texts("#caption b").length,
      totals: texts(".score b"), forfeits: texts(".forfeit").length,
    });
    document.activeElement.dispatchEvent(
      new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  }
  return steps;
}"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def open_report(workdir, browser):
    """Play a tournament, and open its report. Any error or further request fails the test."""
    workdir.write("bots/flaky.py", "def bid(view): return view.hand[-1] if view.stake < 9 else 0")
    context = browser.new_context(offline=True)
    page, problems = context.new_page(), []
    address = (workdir / "out/report.html").as_uri()
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: request.url == address or problems.append(request.url))

    def opened(**config):
        standings = run_tournament(config, seed=3, jobs=1, out="out")
        page.goto(address)
        return page, standings

    yield opened
    context.close()
    assert not problems


def shown_contest(page):
    number = re.search(r"#(\d+)", page.input_value("#parts"))[1]
    return list(read_record("out"))[int(number) - 1]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def words(page, selector):
    return " ".join(page.inner_text(selector).split())


def wait_until_closed(page):
    page.wait_for_function("() => !history.state && !document.querySelector(':modal')")


def expected_steps(contest, carries=True):
    steps, totals = [], [0] * len(contest.players)
    for number, game in enumerate(contest.games, 1):
        for played, turn in enumerate([None, *game.turns]):
            if turn:
                won = [turn.stake * (seat == turn.winner) for seat in range(len(totals))]
                totals = list(map(add, totals, won))
            hands = [sorted(bids[played:]) for bids in game.bids]
            made = turn.bids if turn else ()
            equal = [bid for bid in made if made.count(bid) > 1 and (carries or bid == max(made))]
            is_taken = turn and turn.winner is not None
            steps.append(
                {
                    "prize": [RANKS[turn.prize]] if turn else [],
                    "pot": [str(turn.stake - turn.prize * is_taken if turn else 0)],
                    "took": [contest.players[turn.winner]] if is_taken else [],
                    "cancelled": [RANKS[bid] for bid in equal],
                    "ends": int(played == len(game.turns)),
                    "bids": [RANKS[bid] for bid in turn.bids] if turn else [],
                    "totals": list(map(str, totals)),
                    "hands": ["".join(RANKS[card] for card in hand) for hand in hands],
                    "forfeits": len(contest.forfeited_by(number, played)),
                }
            )
    return steps


@pytest.mark.parametrize(
    "config",
    [
        {"games": 4, "bots": ["random", "face-value", "flaky"]},
        {"matches": 2, "target": 60, "seats": 7, "bots": BOTS},
        {"games": 4, "seats": 3, "rules": {"cards": 5, "ties": "discard"}, "bots": BOTS[:3]},
    ],
)
def test_every_step_agrees_with_the_record(open_report, config):
    page, standings = open_report(**config)
    page.locator(".heat tbody tr").first.locator("button").last.click()
    for _ in range(page.locator("#parts option").count()):
        contest = shown_contest(page)
        assert {standings.standings[0].name, standings.standings[-1].name} <= {*contest.players}
        assert tuple(page.locator(".player bdi").all_inner_texts()) == contest.players
        assert page.evaluate(READ_EVERY_STEP) == expected_steps(contest, "rules" not in config)
        named = tuple(page.locator("#caption b bdi").all_inner_texts())
        assert named == (contest.winners if len(contest.winners) == 1 else ())
        page.keyboard.press("ArrowDown")
    assert contest.faults or "flaky" not in contest.players


@pytest.mark.parametrize(("ties", "says"), [("carry", "pot is now"), ("discard", "Nobody gets")])
def test_a_tie_says_what_became_of_the_stake(open_report, ties, says):
    page, _ = open_report(games=1, rules={"ties": ties}, bots=[{"bot": "face-value", "copies": 2}])
    labels = page.locator(".heat tbody th").all_inner_texts()
    assert page.locator(".heat thead th").all_inner_texts() == ["", *labels]
    assert all(text.startswith("1. face-value") for text in labels)
    page.locator(".heat button").first.click()
    page.click("#next")
    assert f"{says} {'the ' * (ties == 'discard')}{page.inner_text('#stake')}" in words(
        page, "#caption"
    )
    assert page.is_visible("#pot") == (ties == "carry")
    page.click("#end")
    assert re.search(r"Nobody gets .*\sA draw", page.inner_text("#caption"))
    page.click("#back")
    assert page.inner_text("#position") == "Turn 12 of 13"


def test_a_long_match_shows_its_last_games(open_report, monkeypatch):
    monkeypatch.setattr(game_sample, "_MAX_NUMBERS", 200)
    page, _ = open_report(matches=1, target=500, bots=BOTS[:2])
    page.locator(".heat button").first.click()
    contest = shown_contest(page)
    assert f"starts at game {len(contest.games) - 1}" in page.inner_text("#caption")
    assert page.evaluate(READ_EVERY_STEP) == expected_steps(contest)[-28:]


def test_a_pairing_with_no_sample_says_so(open_report, monkeypatch):
    monkeypatch.setattr(game_sample, "_MAX_PAIRS_FOR_GAMES", 1)
    page, _ = open_report(games=1, bots=BOTS[:3])
    page.locator(".heat button").last.click()
    page.keyboard.press("ArrowRight")
    assert "holds no game of this pairing" in page.inner_text("#viewer")
    assert not page.is_visible("#playback")


def test_the_keyboard_alone_is_enough(open_report):
    page, standings = open_report(games=3, bots=BOTS[:3])
    press(page, "Tab", "ArrowRight", "ArrowDown", "Enter", "Enter", "Space", "PageDown", "PageUp")
    names = [row.name for row in standings.standings]
    assert page.locator("#heading bdi").all_inner_texts() == names[1:]
    assert page.inner_text("#position") == "Turn 2 of 13"
    for close in (lambda: press(page, "Escape"), page.go_back, lambda: page.click("#close")):
        press(page, "f")
        page.wait_for_selector(":fullscreen")
        page.evaluate("document.exitFullscreen()")  # what the browser does on the first Esc
        close()
        wait_until_closed(page)
        assert page.get_attribute("button:focus", "title") == " against ".join(names[1:])
        press(page, "Space")


def test_names_can_be_told_apart_and_stay_in_view(open_report):
    names = [f"Assignment 2 Group {number}" for number in range(12, 32)]
    page, _ = open_report(games=1, bots=[{"name": name, "bot": "random"} for name in names])
    page.set_viewport_size({"width": 375, "height": 500})
    for table in page.locator(".scroll").all():
        table.evaluate("(box) => { box.scrollIntoView(); box.scrollTo(9999, 9999); }")
        assert table.locator(".name div").last.bounding_box()["x"] > 0
    playwright.expect(page.locator(".heat thead div").last).to_be_in_viewport(ratio=1)
    page.locator(".heat button").last.click()
    for width, height in (375, 667), (1920, 1080):
        page.set_viewport_size({"width": width, "height": height})
        for name in page.locator(".player bdi").all():
            assert name.inner_text() in names
            assert name.evaluate("(name) => name.scrollWidth <= name.clientWidth")


@pytest.mark.parametrize("seats", [2, 5])
def test_odd_names_stay_text_and_fit_a_phone_and_a_projector(open_report, seats):
    bots = [{"name": name, "bot": "random"} for name in ODD_NAMES]
    page, _ = open_report(matches=1, target=30, seats=seats, bots=bots)
    assert not page.locator("img").count()
    page.locator(".heat tr", has_text="long long").locator("button").first.click()
    seated = page.locator(".player bdi").all_text_contents()
    assert [name[:17] for name in seated] == [name[:17] for name in shown_contest(page).players]
    page.keyboard.press("End")
    for width, height in (375, 667), (667, 375), (1920, 1080):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for part in page.locator("#viewer :is(button, .card, .score, .player, #caption)").all():
            box = part.bounding_box()
            assert 0 <= box["x"] <= width - box["width"]
            assert 0 <= box["y"] <= height - box["height"]
    assert "wins" in page.input_value("#parts")
    page.click("#full-screen")
    playwright.expect(page.locator("#full-screen")).to_have_text("Exit full screen")
    assert "wins" not in page.input_value("#parts")
    assert page.locator(".score b").first.bounding_box()["height"] > 60
    page.click("#close")
    playwright.expect(page.locator(":fullscreen")).to_have_count(0)


def whole_presentation(page, key="ArrowRight"):
    """Press a key until nothing changes. Return the list's choice and the words of each step."""
    return page.evaluate(
        """(key) => {
          const [screen, list] = ["screen", "parts"].map((id) => document.getElementById(id));
          const steps = [];
          for (;;) {
            const shown = screen.querySelector(":scope > div:not([hidden])");
            const step = [list.value, shown.innerText.replace(/\\s+/g, " ").trim()];
            if (`${step}` === `${steps.at(-1)}`) return steps;
            steps.push(step);
            screen.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
          }
        }""",
        key,
    )


def test_a_knockout_is_presented_with_no_result_before_its_time(open_report):
    bots = [{"name": f"Team {letter}", "bot": "random"} for letter in "EDCBA"]
    page, standings = open_report(pairing="knockout", games=9, bots=bots)
    assert "Team" not in page.inner_text("body") + page.title()
    press(page, "Enter")
    page.wait_for_selector(":fullscreen")
    assert "Team" not in page.text_content("#parts")
    steps = whole_presentation(page)
    assert steps[0][1].endswith("Team C has a bye Team D has a bye Team E has a bye")
    labels = ["Quarter-finals", *(f"Semi-finals, matchup {n} of 2" for n in (1, 2)), "Final"]
    ties = [tie for ties in standings.bracket for tie in ties]
    for label, tie in zip(labels, ties, strict=True):
        opening, *turns, last_turn, score = [text for at, text in steps if at == label][-16:]
        assert opening == "{} {} against {}".format(label, *tie.players)
        assert not any("wins" in text for text in turns)
        assert last_turn.endswith(f"{tie.winner} wins this game.")
        what = "final" if label == "Final" else "matchup"
        assert score.startswith(
            f"{tie.winner} wins the {what}, {max(tie.wins):g} to {min(tie.wins):g}"
        )
    assert steps[-1][1] == score
    assert whole_presentation(page, "ArrowLeft") == steps[::-1]
    skipped = [text for _, text in whole_presentation(page, "ArrowDown")]
    assert sum("wins the" in text for text in skipped) == len(ties)

    press(page, "ArrowUp", "Space")
    place = words(page, "#screen > #playback")
    page.click("#close")
    wait_until_closed(page)
    assert "Team" not in page.inner_text("body")
    press(page, "Tab", "Enter")
    assert words(page, "#screen > #playback") == place


def test_a_reader_opens_the_results_and_any_matchup(open_report):
    page, standings = open_report(pairing="knockout", games=4, bots=BOTS[:5])
    press(page, "Tab", "Enter")
    assert page.locator(".bracket h3").all_inner_texts()[1:] == ["Semi-finals", "Final"]
    ranks = ["1", "2", "3", "3", "5"]
    for part in ("td.rank", ".heat thead div", ".heat tbody th", "figcaption"):
        assert [text.split(".")[0] for text in page.locator(part).all_inner_texts()] == ranks
    page.locator(".heat button").first.focus()
    press(page, *["ArrowRight"] * 7)
    playwright.expect(page.locator(".heat button").last).to_be_focused()

    final = standings.bracket[-1][0]
    page.locator(".heat button").first.click()
    assert page.locator("#parts option").count() == sum(final.wins)
    assert shown_contest(page).winners == (final.winner,)
    press(page, "End")
    assert words(page, "#slide").startswith(f"{final.winner} wins the final")
    press(page, "Escape")
    wait_until_closed(page)
    page.locator(".tie").nth(2).click()
    press(page, "End", "ArrowRight")
    assert words(page, "#slide") == "Final {} against {}".format(*final.players)


@pytest.mark.parametrize(
    ("bots", "scores", "game"),
    [
        ("low crash", ["low wins the final Rival disqualified low 3"], "low wins this game by"),
        ("low twin", ["low wins the final, 6.5 to 6.5 Tie-break"], "A draw."),
        ("low crash wreck", ["No winner Both disqualified", "low wins the knockout"], None),
    ],
)
def test_a_matchup_that_play_did_not_settle_says_so_only_at_its_end(
    workdir, open_report, bots, scores, game
):
    for name in ("low", "twin"):
        workdir.write(f"bots/{name}.py", "def bid(view): return view.hand[0]")
    for name in ("crash", "wreck"):
        workdir.write(f"bots/{name}.py", "import os\ndef bid(view): os._exit(1)")
    page, _ = open_report(pairing="knockout", games=3, bots=bots.split())
    press(page, "Enter")
    texts = [text for _, text in whole_presentation(page)]
    before, ends = texts[: -len(scores)], texts[-len(scores) :]
    assert all(map(str.startswith, ends, scores)), ends
    assert not re.search("disqualified|ie-break|wins the", " ".join(before))
    assert game in before[-1] if game else before[-1].endswith("crash against wreck")


def test_an_anonymous_bracket_opens_its_games_and_holds_no_name(workdir, open_report):
    people = ["Student One", "Team Red", "Team Blue"]
    for name, bid in zip(people, ("view.prize", "view.hand[0]", "1 / 0"), strict=True):
        workdir.write(f"class/{name}/bot.py", f"def bid(view): return {bid}")
    page, _ = open_report(pairing="knockout", games=3, bots=[{"hand-ins": "class"}])
    workdir.run("standings", "out", "--anonymous", "--out", "public")
    shutil.copy(workdir / "public/report.html", workdir / "out")
    page.reload()
    assert page.locator(".tie").count() == 2
    page.click("summary")
    for tie in page.locator(".tie").all():
        tie.click()
        press(page, "Enter")
        seated = page.locator(".player bdi").all_inner_texts()
        assert sorted(seated) == sorted(tie.locator("bdi").all_inner_texts())
        assert not [name for name in people if name in page.content()]
        page.click("#close")
        wait_until_closed(page)
