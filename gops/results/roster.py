"""Who is who across the records of a season, and the names that stand in for them in public."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

from gops.entrants.specs import member_ids, plain_name
from gops.errors import InputError, did_you_mean
from gops.records.reader import Contest, Record, StoredFault, StoredGame
from gops.results.recorded import RecordedRun
from gops.stats.people import Person, match_people
from gops.tournament.record import Entrant, Header

_WORD = re.compile(r"[^_\W]+")


class Roster:
    """Numbers the people in some runs. Each keeps their latest name, and their latest id."""

    def __init__(self, runs: Sequence[RecordedRun], warn: Callable[[str], None]) -> None:
        self.runs = runs
        self.people: list[Person] = []
        self.numbers: list[dict[str, int]] = []
        """For each run, the number of each entrant by the name that they had there."""
        self._labels: list[set[str]] = []
        """Every name and id that each person has had."""
        for header in (run.header for run in runs):
            names = [*header.names, *header.skipped]
            self._add([Person(name, header.ids.get(name)) for name in names], warn)
        names = [person.name for person in self.people]
        for name in dict.fromkeys(name for name in names if names.count(name) > 1):
            warn(f"More than one entrant is called {name}. They are kept apart by their ids.")

    def _add(self, entrants: list[Person], warn: Callable[[str], None]) -> None:
        matches, numbers = match_people(entrants, self.people, warn), {}
        for index, (name, id) in enumerate(entrants):
            number = numbers[name] = matches.get(index, len(self.people))
            if number == len(self.people):
                self.people.append(Person(name))
                self._labels.append(set())
            self.people[number] = Person(name, id or self.people[number].id)
            self._labels[number] |= {name, id or name, *member_ids(id)}
        self.numbers.append(numbers)

    def find(self, typed: str) -> int:
        """Return the person with this name or id. Case matters only if it tells two apart."""
        for form in (str, plain_name):
            found = [n for n, labels in enumerate(self._labels) if form(typed) in map(form, labels)]
            if len(found) == 1:
                return found[0]
            if found:
                people = [self.people[number] for number in found]
                choices = " and ".join(f"{name} (id {id or 'none'})" for name, id in people)
                raise InputError(
                    f"'{typed}' matches {choices}; give a name or id that matches only one"
                )
        hint = did_you_mean(typed, [person.name for person in self.people])
        hint = hint or "; copy a name from the standings"
        raise InputError(f"no entrant has the name or id '{typed}'{hint}")

    def private_people(self) -> set[int]:
        """Return the hand-ins, the skipped entrants, and any bot that is named after one of them.

        A record does not say whether a skipped entrant was a hand-in.
        """
        private, built_in = set(), set()
        for run, numbers in zip(self.runs, self.numbers, strict=True):
            private |= {numbers[name] for name in run.header.skipped}
            for bot in run.header.bots:
                if bot.hand_in or "its hand-in" in bot.sources:  # as versions 1 and 2 mark it
                    private.add(numbers[bot.name])
                elif str(bot.bot).startswith("gops.bots."):
                    built_in.add(numbers[bot.name])
        return private | {
            number
            for number, labels in enumerate(self._labels)
            if number not in private
            and any(self.mentions(label, private, ids=number not in built_in) for label in labels)
        }

    def mentions(self, text: str, people: set[int], ids: bool = True) -> bool:
        """Return whether a text holds the name or id of one of these people, as whole words."""

        def words(text: str) -> str:
            return f" {' '.join(_WORD.findall(plain_name(text)) or [text])} "

        labels = [self._labels[n] if ids else {self.people[n].name} for n in people]
        return any(words(label) in words(text) for each in labels for label in each)

    def hints_at(self, text: str, people: set[int]) -> bool:
        """Return whether a title holds even a part of one of their names, such as a surname."""
        labels = " ".join(label for number in people for label in self._labels[number])
        parts = (word for word in _WORD.findall(plain_name(labels)) if len(word) > 2)
        return self.mentions(text, people) or any(part in plain_name(text) for part in parts)

    def aliases(self) -> dict[int, str]:
        """Name each private person `Entrant N`, in the same way each time for the same records.

        The order is a hash of the headers. They hold digests of the hand-ins, so it cannot be
        worked out from what is published.
        """
        secret = json.dumps([run.record.header for run in self.runs])
        order = sorted(
            self.private_people(), key=lambda n: hashlib.sha256(f"{n}{secret}".encode()).digest()
        )
        taken = {plain_name(label) for labels in self._labels for label in labels}
        names = (f"Entrant {number:0{len(str(len(order)))}}" for number in count(1))
        return dict(
            zip(order, (name for name in names if plain_name(name) not in taken), strict=False)
        )


def anonymous_run(run: RecordedRun, names: dict[str, str], title: str) -> RecordedRun:
    """Return the run under new names. It has no ids, notices, commands or messages."""
    real = run.header
    bots = [Entrant(names[name], "", {}) for name in real.names]
    skipped = dict.fromkeys(sorted(names[name] for name in real.skipped), HIDDEN)
    # Only what is listed here is passed on, so a new key cannot give a name away.
    plain = (real.seed, real.deals, real.seats, real.pairing, real.max_tables)
    header = Header(real.version, title, *plain, bots, skipped=skipped)
    return RecordedRun(AnonymousRecord(run.record, names), header, {}, run.published)


HIDDEN = "(hidden)"


class AnonymousRecord(Record):
    """Seats are sorted by the new names. The real order is that of the class list."""

    def __init__(self, record: Record, names: Mapping[str, str]) -> None:
        super().__init__(record.path)
        self._names, self.header = names, {}

    def decode(self, number: int, line: bytes) -> Contest:
        real, names = super().decode(number, line), self._names

        def reseated(values: Sequence[Any]) -> tuple[Any, ...]:
            return tuple(value for _, value in sorted(zip(players, values, strict=True)))

        try:
            players = [names[name] for name in real.players]
            faults = [
                StoredFault(names[f.bot], f.kind, HIDDEN, f.game, f.turn) for f in real.faults
            ]
            return Contest(
                real.seed,
                reseated(players),
                reseated(real.totals),
                tuple(sorted(names[name] for name in real.winners)),
                sorted(faults, key=lambda each: (each.game, each.turn, each.bot)),
                [StoredGame(g.prizes, reseated(g.bids), reseated(g.scores)) for g in real.games],
                real.complete,
            )
        except (KeyError, ValueError):
            raise self.damaged(number) from None
