"""Who is who across the records of a season, and the names that stand in for them in public."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count
from typing import Any

from gops.entrants.specs import plain_name
from gops.errors import InputError, did_you_mean
from gops.records.reader import Contest, Record, StoredFault, StoredGame
from gops.results.recorded import RecordedRun
from gops.submissions.people import Person, match_people, same_entrants
from gops.tournament.record import Entrant, Header

_WORD = re.compile(r"[^_\W]+")
_ADVICE = 'add --same "{new}={old}" if that is who it is, or --same "{new}={new}" for someone new'


class Roster:
    """Numbers the people in some runs. Each keeps their latest name, and their latest id."""

    def __init__(
        self, runs: Sequence[RecordedRun], same: Sequence[str], warn: Callable[[str], None]
    ) -> None:
        self.runs = runs
        self.people: list[Person] = []
        self.numbers: list[dict[str, int]] = []
        """For each run, the number of each entrant by the name that they had there."""
        self._labels: list[set[str]] = []
        """Every name and id that each person has had."""
        rounds, answers = list(map(_entrants, runs)), [{*text.split("=", 1)} for text in same]
        labels = {label for each in rounds for person in each for label in (person.name, person.id)}
        for text, answer in zip(same, answers, strict=True):
            if "=" not in text or not answer <= labels:
                raise InputError(f"--same {text} must be two of the ids or names in these rounds")
        for entrants in rounds:
            self._add(entrants, match_people(entrants, self.people, warn, _ADVICE, answers))
        names = [person.bare_name for person in self.people]
        for number, person in enumerate(self.people):
            if names.count(person.bare_name) > 1:
                self.people[number] = person._replace(name=person.label)

    def _add(self, entrants: list[Person], pairs: list[tuple[int, int]]) -> None:
        matches, numbers = same_entrants(pairs, entrants, self.people), {}
        for index, person in enumerate(entrants):
            number = numbers[person.name] = matches.get(index, len(self.people))
            if number == len(self.people):
                self.people.append(person)
                self._labels.append(set())
            else:
                self.people[number] = person.after(self.people[number])
            labels = {person.name, person.label, person.id or person.name}
            self._labels[number] |= labels | person.ids
        self.numbers.append(numbers)

    def find(self, typed: str) -> int:
        """Return the person with this name or id. Case matters only if it tells two apart."""
        for form in (str, plain_name):
            found = [n for n, labels in enumerate(self._labels) if form(typed) in map(form, labels)]
            if len(found) == 1:
                return found[0]
            if found:
                people = [self.people[number] for number in found]
                choices = " and ".join(each.label for each in people)
                raise InputError(
                    f"'{typed}' matches {choices}; give a name or id that matches only one"
                )
        hint = did_you_mean(typed, [person.name for person in self.people])
        hint = hint or "; copy a name from the standings"
        raise InputError(f"no entrant has the name or id '{typed}'{hint}")

    def hand_ins(self) -> set[int]:
        """Records of versions 1 and 2 do not say whether a skipped entrant was a hand-in."""
        found = set()
        for run, numbers in zip(self.runs, self.numbers, strict=True):
            names = [bot.name for bot in run.header.bots if _is_hand_in(bot)]
            others = run.header.skipped if run.header.platforms is None else run.header.platforms
            found |= {numbers[name] for name in [*names, *others] if name in numbers}
        return found

    def private_people(self) -> set[int]:
        """Return the hand-ins, the skipped entrants, and any bot named after one of them."""
        private, built_in = self.hand_ins(), set()
        for run, numbers in zip(self.runs, self.numbers, strict=True):
            private |= {numbers[name] for name in run.header.skipped}
            built_in |= {numbers[bot.name] for bot in run.header.bots if is_built_in(bot)}
        return private | {
            number
            for number, labels in enumerate(self._labels)
            if number not in private
            and any(self.mentions(label, private, ids=number not in built_in) for label in labels)
        }

    def mentions(self, text: str, people: Collection[int], ids: bool = True) -> bool:
        """Return whether a text holds the name or id of one of these people, as whole words."""

        def words(text: str) -> str:
            return f" {' '.join(_WORD.findall(plain_name(text)) or [text])} "

        labels = [self._labels[n] - (set() if ids else self.people[n].ids) for n in people]
        return any(words(label) in words(text) for each in labels for label in each)

    def hints_at(self, text: str, people: Collection[int]) -> bool:
        """Return whether a title holds even a part of one of their names, such as a surname."""
        labels = " ".join(label for number in people for label in self._labels[number])
        parts = (word for word in _WORD.findall(plain_name(labels)) if len(word) > 2)
        return self.mentions(text, people) or any(part in plain_name(text) for part in parts)

    def hider(self, people: Collection[int]) -> Callable[[int, str], str]:
        """Return a function that leaves, of all these people's names and ids, only one's own."""
        owners = defaultdict(set)
        for number in people:
            for label in self._labels[number]:
                if not label.isdigit() or label[4:]:  # a short number may be a card or a line
                    owners[label.lower()].add(number)
        labels = "|".join(map(re.escape, sorted(owners, key=len, reverse=True)))
        pattern = re.compile(rf"(?i)(?<![^\W_])(?:{labels or '(?!)'})(?![^\W_])")
        return lambda number, text: pattern.sub(
            lambda found: found[0] if number in owners[found[0].lower()] else HIDDEN, text
        )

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
        free = (name for name in names if plain_name(name) not in taken)
        return dict(zip(order, free, strict=False))


def _is_hand_in(bot: Entrant) -> bool:
    return bot.hand_in or "its hand-in" in bot.sources  # as versions 1 and 2 mark it


def is_built_in(bot: Entrant) -> bool:
    return str(bot.bot).startswith("gops.bots.") and not _is_hand_in(bot)


def _entrants(run: RecordedRun) -> list[Person]:
    header, source = run.header, str(run.record.path.parent)
    ids, platforms, earlier = header.ids, header.platforms or {}, header.earlier_ids
    return [
        Person(name, ids.get(name), platforms.get(name, ""), (*earlier.get(name, ()),), source)
        for name in [*header.names, *header.skipped]
    ]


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
