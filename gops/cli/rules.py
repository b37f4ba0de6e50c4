import sys

from gops.display.contest import lesson_text
from gops.display.text import Style


def command() -> None:
    """Learn the rules, with an example of a turn.

    gops rules
        Read the rules.
    gops rules > rules.txt
        Save the rules in a file that you can print.
    """
    print(lesson_text(Style.of(sys.stdout)))
