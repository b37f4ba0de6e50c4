import pytest

from gops import run_tournament
from tests.tournaments import first_bids


def test_a_relative_path_is_found_beside_the_bot_or_else_where_the_organiser_stands(workdir):
    for path in ("class/beside.txt", "class/n-2.txt", "here.txt", "class/both.txt", "logs/x"):
        workdir.write(path, "-1")
    workdir.write("both.txt", "0")
    ways = {
        "plain": "max(int(open(p).read()) for p in ['beside.txt', 'here.txt', 'both.txt'])",
        "built": "int(Path('n' + '-2' + '.tx' + 't').read_text())",
        "asks": "-os.path.exists('beside.txt') * os.path.isfile('class/beside.txt')",
        "writes": "-open('logs/new.txt', 'w').write('x') * len(open('beside.txt').read()) // 2",
    }
    ways["anchored"] = "int(Path('beside.txt').resolve().read_text()) * bool(__file__)"
    ways["numpy"] = "int(min(numpy.loadtxt('both.txt'), 0) * -numpy.loadtxt('n' + '-2.t' + 'xt'))"
    for name, end in ways.items():
        imports = "import numpy, os\nfrom pathlib import Path\n"
        workdir.write(f"class/{name}.py", f"{imports}def bid(view): return view.hand[{end}]")
    with pytest.warns(RuntimeWarning, match="opens 'both.txt', it gets class/both.txt"):
        assert first_bids(workdir, *(f"class/{name}.py" for name in ways)) == [13] * 6
    assert (workdir / "class/logs/new.txt").exists()
    assert not (workdir / "logs/new.txt").exists()


def test_every_way_of_reading_finds_a_file_in_either_place(workdir):
    source = """
        import glob, os
        from pathlib import Path
        for name in ("beside", "here"):
            file, folder = Path(name + ".txt"), Path(name + "-data")
            assert file.resolve().read_text() == open(os.path.abspath(file)).read() == name
            assert os.path.exists(file) and os.path.isfile(file) and os.path.isdir(folder)
            assert list(Path().glob(name + ".*")) == [file]
            assert glob.glob(name + ".*") == [str(file)]
            assert list(folder.rglob("*.bin")) == list(folder.iterdir()) == [folder / "x.bin"]
            assert list(os.walk(folder)) == [(str(folder), [], ["x.bin"])]
            assert [each.read_text() for each in folder.resolve().glob("*")] == [name]
        assert not os.path.exists("nowhere.txt") and not glob.glob("nowhere.*")
        def bid(view): return view.hand[-1]
        """
    workdir.write("class/b.py", source)
    for name, folder in (("beside", "class"), ("here", ".")):
        workdir.write(f"{folder}/{name}.txt", name)
        workdir.write(f"{folder}/{name}-data/x.bin", name)
    assert first_bids(workdir, "class/b.py", "one-up")[0] == 13


WRITES = [
    "open('notes.txt', 'w').write('bot')",
    "open('notes.txt', mode='a').write('bot')",
    "open('notes.txt', 'r+').write('bot')",
    "Path('marks/week1.txt').write_text('bot')",
    "Path('notes.txt').resolve().write_text('bot')",
    "[each.write_text('bot') for each in Path().glob('*.txt')]",
    "os.write(os.open('notes.txt', os.O_WRONLY), b'bot')",
    "os.remove('notes.txt')",
    "os.replace('notes.txt', 'moved.txt')",
    "shutil.copy(__file__, 'notes.txt')",
    "shutil.rmtree('marks')",
    "[os.remove(each) for each in os.scandir('marks')]",
    "[open(each.path, 'w') for each in os.scandir('marks')]",
    "os.system('echo bot > notes.txt')",
    "sqlite3.connect('empty.db').execute('create table t(x)')",
]


@pytest.mark.filterwarnings("ignore:Warning|Skipping")
def test_no_relative_write_lands_on_a_file_of_the_organisers(workdir):
    files = {"notes.txt": "mine", "marks/week1.txt": "mine", "empty.db": ""}
    for name, text in files.items():
        workdir.write(name, text)
    for number, write in enumerate(WRITES):
        start = "import os, shutil, sqlite3\nfrom pathlib import Path"
        workdir.write(f"entries/{number}/b.py", f"{start}\n{write}\ndef bid(view): return 1")
    bots = ["random", "one-up", "entries/*/b.py"]
    config = {"games": 1, "rules": {"cards": 1}, "pairing": "gauntlet", "bots": bots}
    run_tournament(config, jobs=1, skip_broken=True)
    assert {name: (workdir / name).read_text() for name in files} == files
    assert (workdir / "entries/0/notes.txt").read_text() == "bot"
