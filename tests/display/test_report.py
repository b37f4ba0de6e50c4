"""The report is sent to the class. It says how sure the results are, and nothing private."""

import pytest

from gops import run_tournament
from gops.errors import without_folders


def test_it_holds_no_comment_path_command_or_excluded_student(workdir):
    course = workdir / "private course"
    for name in ("Team Red", "Team Green"):
        workdir.write(course / f"export/{name}.py", "def bid(view): return view.prize")
    workdir.write(course / "export/Team Blue.py", "def bid(view): open(__file__ + 'x')")
    workdir.write(course / "mine/faulty.py", "def bid(view): open(__file__ + 'x')")
    config = f"""
        games: 2
        bots:
          - '{course / "mine/faulty.py"}'
          - {{name: absent, command: ['{course / "missing"}', --secret-flag]}}
          - hand-ins: '{course / "export"}'
            except: [Team Green]   # suspected of copying
        """
    file = workdir.write("config/t.yaml", config)
    workdir.run("tournament", file, "--out", course / "out", "--skip-broken", "--no-sandbox")
    workdir.run("standings", course / "out", "--out", course / "again")
    private = ["Green", "suspected", "except", "private course", "t.yaml", "secret", "gops play "]
    for folder in ("out", "again"):
        page = (course / folder / "report.html").read_text("utf-8")
        assert not [text for text in [*private, workdir.folder.parent.name] if text in page]
        assert all(text in page for text in ("games: 2", "faulty.py:1", "Blue.py:1", "missing"))


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("/home/o'one/My Course/bot.sh: ended", ".../bot.sh: ended"),
        (r"C:\Users\One Two\bot.exe: ended", ".../bot.exe: ended"),
        ("../marks/bot.py:3: no file (/srv/marks/a.csv)", ".../bot.py:3: no file (.../a.csv)"),
        ("lib/bot.py:3: 1 / 2 / 0, a/b/c", "lib/bot.py:3: 1 / 2 / 0, a/b/c"),
    ],
)
def test_a_message_loses_only_its_folders(message, shown):
    assert without_folders(message) == shown


def test_it_says_how_it_ranks_and_what_could_be_luck(workdir):
    def page(out, **keys):
        bots = [{"bot": "random", "copies": 4}]
        run_tournament({"games": 3, "bots": bots, **keys}, seed=1, jobs=1, out=out)
        return (workdir / out / "report.html").read_text("utf-8")

    sample = page("sample", max_tables=4)
    assert "a sample of 4 of 6 tables" in sample and "Ranked by Elo" in sample
    knockout = page("knockout", pairing="knockout", games=2)
    assert "could be luck</small>" in knockout and "games: 2\n" in knockout
    league, _ = page("one"), page("two")
    workdir.run("standings", "one", "two", "--out", "season")
    for text in (league, (workdir / "season/report.html").read_text("utf-8")):
        assert text.count("~<th") == 4
        assert "95% range" in text and "A rank marked ~" in text
