"""A person who asks for a hint on each turn, and bids the card that it names."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout, suppress
from unittest.mock import patch

from gops.cli import app


class Follower(io.StringIO):
    """Stands for standard input."""

    def __init__(self):
        super().__init__()
        self.screen = io.StringIO()

    def readline(self, size=-1):
        hint = re.search(r"hint\n(?:Try|Play) the (\w+)\..*\n(?:.*\n)?.*\Z", self.screen.getvalue())
        self.screen.seek(self.screen.truncate(0))
        return f"{hint[1]}\n" if hint else "hint\n"


def follow_hints(*words):
    """Run `gops play` in this process, and return its JSON."""
    person, printed = Follower(), io.StringIO()
    with (
        patch("sys.stdin", person),
        redirect_stderr(person.screen),
        redirect_stdout(printed),
        suppress(SystemExit),
    ):
        app.run(["play", *map(str, words), "--format=json"])
    return json.loads(printed.getvalue())
