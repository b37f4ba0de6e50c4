"""`seeding` and `top`: orders the entrants by an earlier result, and keeps the first few."""

from collections.abc import Callable
from pathlib import Path

from gops.config.settings import Entry, Settings
from gops.entrants.specs import HandIn
from gops.errors import InputError
from gops.results.recorded import Published, read_published
from gops.submissions.people import Person, match_people, same_entrants


def seeded(settings: Settings, warn: Callable[[str], None]) -> Settings:
    """Return the settings with their entries in the order of the seeds."""
    if settings.problems:
        return settings  # every entrant is still loaded, so that all problems are listed at once
    entries = _in_ranked_order(settings, warn) if settings.seeding else settings.entries
    return settings._replace(entries=entries[: settings.top])


def _in_ranked_order(settings: Settings, warn: Callable[[str], None]) -> tuple[Entry, ...]:
    entries, seeding = settings.entries, settings.seeding
    file = settings.path.as_posix() if settings.path else "config"
    where, people = f"{file}: `seeding`: {seeding}", []
    for player, *_ in entries:
        own = getattr(player, "hand_in", None) or HandIn()
        people.append(Person(player.name, own.id, own.platform, own.earlier_ids, file))
    stored = _ranking(settings.folder / seeding, where)
    ranked = [Person(row.name, row.id, source=seeding) for row in stored.standings]
    # A season has the number from each person's last round.
    is_mixed = stored.seed is None and not any(each.has_stable_id for each in people)
    places = same_entrants(match_people(people, ranked, warn, is_mixed=is_mixed), people, ranked)
    if not places:
        raise InputError(f"{where} ranks none of these entrants; check that it is the right folder")
    entered = set(places.values())
    if settings.pairing == "gauntlet":
        places[0] = -1  # the first bot of the list is the one that meets all the others
    if unranked := [person.name for at, person in enumerate(people) if at not in places]:
        warn(f"Seeded last, because {seeding} does not rank them: {', '.join(unranked)}.")
    top = ranked[: settings.top]
    if absent := [person.name for at, person in enumerate(top) if at not in entered]:
        warn(f"Ranked in {seeding}, but not entered here: {', '.join(absent)}.")
    order = sorted(range(len(entries)), key=lambda at: places.get(at, len(ranked)))
    rank_at = {-1: 0, **{place: row.rank for place, row in enumerate(stored.standings)}}
    ranks = [rank_at[places[at]] if at in places else None for at in order]
    if (cut := settings.top) and ranks[cut:] and ranks[cut - 1] == ranks[cut]:
        level = [people[at].name for at, r in zip(order, ranks, strict=True) if r == ranks[cut]]
        raise InputError(
            f"{file}: `top: {cut}` would cut between {', '.join(level)}, who have "
            f"{'the same' if ranks[cut] else 'no'} rank in {seeding}; raise `top` to "
            f"{ranks.index(ranks[cut]) + len(level)}, or leave some of them out with `except`"
        )
    return tuple(entries[at] for at in order)


def _ranking(folder: Path, where: str) -> Published:
    if not folder.is_dir():
        raise InputError(
            f"{where} is not a results folder; give the --out folder of an earlier run"
        )
    if not (folder / "standings.json").exists():
        raise InputError(
            f"{where} has no standings.json; if its run was stopped, finish it with --resume"
        )
    if not (stored := read_published(folder)):
        raise InputError(
            f"{where} has a damaged standings.json; to write it again, use `gops standings --out`"
        )
    if not stored.complete:
        raise InputError(f"{where} is unfinished; finish it with --resume")
    return stored
