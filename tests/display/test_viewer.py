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
    number = re.search(r"#(\d+)", page.locator("#contest").input_value())[1]
    return list(read_record("out"))[int(number) - 1]


def expected_steps(contest):
    steps, totals = [], [0] * len(contest.players)
    for number, game in enumerate(contest.games, 1):
        for played, turn in enumerate([None, *game.turns]):
            if turn:
                won = [turn.stake * (seat == turn.winner) for seat in range(len(totals))]
                totals = list(map(add, totals, won))
            hands = [sorted(bids[played:]) for bids in game.bids]
            steps.append(
                {
                    "prize": [RANKS[turn.prize]] if turn else [],
                    "pot": [str(turn.stake - turn.prize if turn else 0)],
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
    for _ in range(page.locator("#contest option").count()):
        contest = shown_contest(page)
        assert {standings.standings[0].name, standings.standings[-1].name} <= {*contest.players}
        assert tuple(page.locator(".player bdi").all_inner_texts()) == contest.players
        assert page.evaluate(READ_EVERY_STEP) == expected_steps(contest)
        assert tuple(page.locator(".winner bdi").all_inner_texts()) == contest.winners
        page.keyboard.press("ArrowDown")
    assert contest.faults or "flaky" not in contest.players


@pytest.mark.parametrize(("ties", "words"), [("carry", "pot is now"), ("discard", "Nobody gets")])
def test_a_tie_says_what_became_of_the_stake(open_report, ties, words):
    page, _ = open_report(games=1, rules={"ties": ties}, bots=[{"bot": "face-value", "copies": 2}])
    assert page.locator(".heat thead th").all_inner_texts() == ["", "1", "1"]
    assert all(text.startswith("1. ") for text in page.locator(".heat tbody th").all_inner_texts())
    page.locator(".heat button").first.click()
    page.click("#next")
    assert words in page.inner_text("#caption")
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
    assert not page.is_visible("#next")


def test_the_keyboard_alone_is_enough(open_report):
    page, standings = open_report(games=3, bots=BOTS[:3])
    for key in ("Tab", "ArrowRight", "ArrowDown", "Enter", "ArrowRight", "PageDown", "ArrowLeft"):
        page.keyboard.press(key)
    names = [row.name for row in standings.standings]
    assert page.locator("#pairing bdi").all_inner_texts() == names[1:]
    assert page.inner_text("#position") == "Turn 1 of 13"
    page.keyboard.press("Escape")
    assert not page.is_visible("#viewer")
    assert page.get_attribute("button:focus", "title") == " against ".join(names[1:])


@pytest.mark.parametrize("seats", [2, 5])
def test_odd_names_stay_text_and_fit_a_phone_and_a_projector(open_report, seats):
    bots = [{"name": name, "bot": "random"} for name in ODD_NAMES]
    page, _ = open_report(matches=1, target=30, seats=seats, bots=bots)
    assert not page.locator("img").count()
    page.locator(".heat tr", has_text="long long").locator("button").first.click()
    assert tuple(page.locator(".player bdi").all_text_contents()) == shown_contest(page).players
    page.keyboard.press("End")
    for width, height in (375, 667), (667, 375), (1920, 1080):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        for part in page.locator("#viewer :is(button, .card, .score, .player, #caption)").all():
            box = part.bounding_box()
            assert 0 <= box["x"] <= width - box["width"]
            assert 0 <= box["y"] <= height - box["height"]
    assert "wins" in page.input_value("#contest")
    page.click("#full-screen")
    playwright.expect(page.locator("#full-screen")).to_have_text("Exit full screen")
    assert "wins" not in page.input_value("#contest")
    assert page.locator(".score b").first.bounding_box()["height"] > 60
    page.click("#close")
    playwright.expect(page.locator(":fullscreen")).to_have_count(0)


def test_each_tie_opens_its_own_games(open_report):
    page, standings = open_report(pairing="knockout", games=4, bots=BOTS[:5])
    assert page.locator(".bracket h3").all_inner_texts()[1:] == ["Semi-finals", "Final"]
    ties = [tie for ties in standings.bracket for tie in ties]
    for tie, button in zip(ties, page.locator(".tie").all(), strict=True):
        assert button.locator(".won bdi").inner_text() == tie.winner
        button.click()
        assert page.locator("#contest option").count() == sum(tie.wins)
        assert {*shown_contest(page).players} == {*tie.players}
        page.click("#close")
    ranks = ["1", "2", "3", "3", "5"]
    for part in ("td.rank", ".heat thead th[title]", ".heat tbody th", "figcaption"):
        assert [text.split(".")[0] for text in page.locator(part).all_inner_texts()] == ranks


def test_a_disqualified_bots_earlier_tie_can_be_watched_but_not_its_last(workdir, open_report):
    workdir.write(
        "bots/brittle.py",
        """
        import os
        def bid(view):
            if view.history and view.history[0].bids[1] == 13:
                os._exit(1)
            return view.prize
        """,
    )
    workdir.write("bots/low.py", "def bid(view): return view.hand[0]")
    workdir.write("bots/high.py", "def bid(view): return view.hand[-1]")
    page, _ = open_report(pairing="knockout", games=6, bots=["high", "brittle", "low"])
    page.locator(".tie").first.click()
    assert {*shown_contest(page).players} == {"brittle", "low"}
    page.click("#close")
    page.locator(".tie", has_text="rival disqualified").click()
    assert page.is_visible("#no-sample")


def test_an_anonymous_bracket_opens_its_games_and_holds_no_name(workdir, open_report):
    people = ["Student One", "Team Red", "Team Blue"]
    for name, bid in zip(people, ("view.prize", "view.hand[0]", "1 / 0"), strict=True):
        workdir.write(f"class/{name}/bot.py", f"def bid(view): return {bid}")
    page, _ = open_report(pairing="knockout", games=3, bots=[{"hand-ins": "class"}])
    workdir.run("standings", "out", "--anonymous", "--out", "public")
    shutil.copy(workdir / "public/report.html", workdir / "out")
    page.reload()
    assert page.locator(".tie").count() == 2
    for tie in page.locator(".tie").all():
        tie.click()
        seated = page.locator(".player bdi").all_inner_texts()
        assert sorted(seated) == sorted(tie.locator("bdi").all_inner_texts())
        assert page.locator("#contest option").count()
        assert not [name for name in people if name in page.content()]
        page.click("#close")
