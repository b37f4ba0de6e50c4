"""Says who is who in two lists: of exports, of a season's rounds, or of a ranking and its final.

An id decides wherever it can. Otherwise the name does, if it fits only one person in each list.
"""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from gops.entrants.specs import member_ids, plain_name
from gops.errors import InputError, printable

RENAME = (
    "in the name of its file or folder, write the earlier one's name and id, as in '{}', or a new "
    "name for someone new"
)
_plain = cache(plain_name)


def log_warning(text: str) -> None:
    """People choose their own names, so those are escaped."""
    logging.getLogger("gops").warning(printable(text))


class Person(NamedTuple):
    """A person or a group."""

    name: str
    id: str | None = None
    platform: str = ""
    """Who gave the id. Older records and stored standings do not say."""
    earlier_ids: tuple[str, ...] = ()
    source: str = ""
    """The export or results folder that last listed them."""

    @property
    def bare_name(self) -> str:
        return self.name.removesuffix(f" ({self.id})")

    @property
    def label(self) -> str:
        return f"{self.bare_name} ({self.id})" if self.id else self.name

    @property
    def ids(self) -> set[str]:
        return set().union(*map(member_ids, (self.id, *self.earlier_ids)))

    @property
    def is_anonymous(self) -> bool:
        return self.name.startswith(("Participant ", "anon ")) and self.name.endswith(f" {self.id}")

    @property
    def has_stable_id(self) -> bool:
        """Moodle numbers a class afresh for each assignment, and so does anonymous marking."""
        return self.platform not in ("", "moodle") and not self.is_anonymous

    def is_labelled(self, name: str) -> bool:
        """Tell whether a name is this one with an id, such as `Student One (101)`."""
        ids = (self.id, *self.earlier_ids) if name.endswith(")") else ()
        return any(_plain(name) == _plain(f"{self.bare_name} ({id})") for id in ids)

    def after(self, old: "Person") -> "Person":
        """Return this entrant with what was known of it before."""
        name = old.bare_name if old.is_labelled(self.bare_name) else self.name
        if not self.id:
            return old._replace(name=name)
        ids = dict.fromkeys([*old.earlier_ids, old.id or "", *self.earlier_ids])
        earlier = (id for id in ids if id and member_ids(id).isdisjoint(member_ids(self.id)))
        return self._replace(name=name, earlier_ids=tuple(earlier))


def match_people(
    people: Sequence[Person],
    known: Sequence[Person],
    warn: Callable[[str], None],
    advice: str = RENAME,
    answers: Collection[set[str]] = (),
    is_mixed: bool = False,
) -> list[tuple[int, int]]:
    """Return the indices of each pair that has a person in common, or raise if that is unclear.

    `advice` says how to settle it. Each of `answers` has the ids or names of one person.
    `is_mixed` says that one source of `known` may have the numbers of several assignments.
    """
    pairs = _with_shared_ids(people, known)
    # One number in common shows the same assignment, unless `people` come from several.
    is_mixed |= any(each.earlier_ids for each in people)
    numbered_alike = set() if is_mixed else {known[old].source for _, old in pairs}
    left = {at for at, new in enumerate(people) if {new.id or new.name} not in answers}
    known_left = {*range(len(known))}

    def are_apart(new: Person, old: Person) -> bool:
        are_lasting = (new.has_stable_id and old.has_stable_id) or old.source in numbered_alike
        return bool(are_lasting and new.id and old.id and _on_one_platform(new, old))

    def is_answer(new: Person, old: Person) -> bool:
        return any(each & {new.id, new.name} and each & {old.id, old.name} for each in answers)

    rules: list[Callable[[Person, Person], bool]] = [
        lambda new, old: old.is_labelled(new.name) or new.is_labelled(old.name),
        lambda new, old: new.bare_name == old.bare_name and not are_apart(new, old),
        lambda new, old: _have_one_name(new, old) and not are_apart(new, old),
        lambda new, old: _may_be_hidden(new, old) and not are_apart(new, old),
    ]
    for rule in [is_answer] * bool(answers) + rules:
        left -= {new for new, _ in pairs}
        known_left -= {old for _, old in pairs}
        found = sorted((a, b) for a, b in product(left, known_left) if rule(people[a], known[b]))
        _refuse_if_unclear([(people[a], known[b]) for a, b in found], rule is rules[-1], advice)
        pairs += found
    _tell([(people[new], known[old]) for new, old in pairs], warn)
    for new, old in product((people[at] for at in sorted(left)), known):
        if _have_one_name(new, old):
            warn(f"{new.label} and {old.label} are kept apart, because their ids differ.")
    return pairs


def same_entrants(
    pairs: Sequence[tuple[int, int]], people: Sequence[Person], known: Sequence[Person]
) -> dict[int, int]:
    """Keep the pairs that are one entrant. A group whose members change must keep its name."""
    matches: dict[int, int] = {}
    for new, old in sorted(pairs, key=lambda pair: people[pair[0]].id != known[pair[1]].id):
        ours, theirs = member_ids(people[new].id), member_ids(known[old].id)
        is_same = ours == theirs or not ours & theirs or _have_one_name(people[new], known[old])
        if is_same and new not in matches and old not in matches.values():
            matches[new] = old
    return matches


def _on_one_platform(new: Person, old: Person) -> bool:
    return new.platform == old.platform or not (new.platform and old.platform)


def _have_one_name(new: Person, old: Person) -> bool:
    return _plain(new.bare_name) == _plain(old.bare_name)


def _may_be_hidden(new: Person, old: Person) -> bool:
    return bool(new.id and old.id) and (new.is_anonymous or old.is_anonymous)


def _with_shared_ids(people: Sequence[Person], known: Sequence[Person]) -> list[tuple[int, int]]:
    """If a number has passed from one listed name to another, numbers count only with names."""
    both = product(enumerate(each.ids for each in people), enumerate(each.ids for each in known))
    pairs = [(a, b) for (a, ours), (b, theirs) in both if not ours.isdisjoint(theirs)]
    pairs = [(a, b) for a, b in pairs if _on_one_platform(people[a], known[b])]
    renamed = [(a, b) for a, b in pairs if not _have_one_name(people[a], known[b])]
    is_reused = any(
        any(_have_one_name(people[a], old) for old in known if old.id)
        or any(_have_one_name(new, known[b]) for new in people if new.id)
        for a, b in renamed
        if people[a].id == known[b].id and not people[a].has_stable_id
    )
    return [pair for pair in pairs if not (is_reused and pair in renamed)]


def _refuse_if_unclear(pairs: list[tuple[Person, Person]], is_guess: bool, advice: str) -> None:
    if pairs and is_guess:
        new, old = pairs[0]
        raise InputError(
            f"{new.source} and {old.source} have no id in common, and one is anonymous, so gops "
            "cannot tell who is who; download the hand-ins again, whole and with their names"
        )
    fits, problems = Counter(old for _, old in pairs), []
    for new in dict.fromkeys(new for new, _ in pairs):
        olds = [old for each, old in pairs if each == new]
        if olds[1:] or fits[olds[0]] > 1:
            old, choices = olds[0], " or ".join(each.label for each in olds)
            how = advice.format(old.label, new=new.id or new.name, old=old.id or old.name)
            problems.append(f"'{new.label}' in {new.source} could be {choices}; {how}")
    if problems:
        raise InputError(*problems)


def _tell(pairs: list[tuple[Person, Person]], warn: Callable[[str], None]) -> None:
    """Name the matches in which the id and the name do not agree."""
    pairs = [(new, old) for new, old in pairs if new.id and old.id]
    if names := [new.name for new, old in pairs if not new.ids & old.ids]:
        warn(f"Matched by name, because {pairs[0][0].source} has new ids: {', '.join(names)}.")
    for new, old in pairs:
        if new.id == old.id and not (_have_one_name(new, old) or _may_be_hidden(new, old)):
            warn(f"Matched by id: {old.label} is called {new.name} in {new.source}.")
