import pytest

from gops.entrants.references import resolve
from gops.evaluation.portability import portability_warnings
from tests.submissions.exports import LOW


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("import yaml", "yaml is not in the bot's folder"),
        ("import msvcrt", "only on Windows"),
        ("import fcntl", "fcntl is not on Windows"),
        ("from itertools import batched", "not in Python 3.11"),
        ("open('/home/student/w.json')", "a path on one machine"),
        (r"open(r'C:\Users\student\w.json')", "a path on one machine"),
        (r"open(r'data\w.json')", "only on Windows"),
        ("open('Data/W.json')", "is really 'data/w.json'"),
        ("open('../here.json')", "outside the bot's folder"),
        ("import numpy, gops, json, _own; open('data/w.json'); print('a/b', '/', 'Data')", None),
        ("open(f'{__file__}/data/w.json')", None),
        ("if __name__ == '__main__': import yaml", None),
    ],
)
def test_an_author_is_warned_of_what_may_not_work_elsewhere(workdir, line, warning):
    for name in ("here.json", "mine/data/w.json", "mine/_own.py"):
        workdir.write(name, "")
    workdir.write("mine/b.py", f"{LOW}{line}")
    found = portability_warnings(resolve("mine/b.py", workdir.folder))
    assert len(found) == (1 if warning else 0)
    assert all(each.startswith("mine/b.py:3: ") and warning in each for each in found)
