"""Makes a bot of each person's latest hand-in in some exports, or of one zip or folder."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeAlias

from gops.entrants.specs import (
    BotSpec,
    BrokenBot,
    Folder,
    FolderBot,
    HandIn,
    ProgramBot,
    PythonBot,
    member_ids,
    plain_name,
    shown_path,
)
from gops.errors import InputError, did_you_mean
from gops.submissions.archives import File, Tree, file_at, folder_tree, hand_in_zip_tree, zip_tree
from gops.submissions.contents import (
    MAX_FOLDERS_DEEP,
    MAX_MEGABYTES,
    digest,
    read_contents,
    store,
    usual_name,
    zips_with_a_bot,
)
from gops.submissions.entry_file import ENTRY_FILE, BotFiles
from gops.submissions.people import log_warning, match_people, same_entrants
from gops.submissions.platforms import Submission, is_from_platform, submissions

BotYamlReader: TypeAlias = Callable[[Path, str], BotSpec]
"""Reads a bot.yaml, given its path and the path to show in messages."""


def read_exports(
    exports: Sequence[Path],
    max_count: int,
    read_bot_yaml: BotYamlReader,
    encoding: str = "",
    leave_out: Sequence[str] = (),
) -> list[BotSpec]:
    """Return a bot for each person's latest hand-in. One with no usable bot gives a BrokenBot."""
    shown = tuple(shown_path(export, Path.cwd()) for export in exports)
    latest: list[Submission] = []
    with ExitStack() as stack:
        for export, place in zip(exports, shown, strict=True):
            tree = _open_export(export, encoding, stack)
            found = submissions(_unwrapped(tree, is_zip=not export.is_dir()))
            if len(found) > max_count:
                raise InputError(
                    f"'{export.name}' is over the limit of {max_count:,} hand-ins; split it into "
                    "smaller exports"
                )
            if not found and not (latest and export.is_dir()):  # nobody may be late yet
                raise InputError(
                    f"'{export.name}' holds no hand-ins; check that it is the right folder or zip"
                )
            named = zip(found, _unique_names(found), strict=True)
            found = [each._replace(export=place, own_name=name) for each, name in named]
            latest = merged(latest, found) if latest else found
        # The order goes by name alone, so it does not depend on who was late.
        latest = sorted(without(latest, leave_out), key=lambda e: (e.name.casefold(), e.name))
        bots = [_make_bot(each, shown, encoding, read_bot_yaml) for each in latest]
    return [replace(bot, argument=each.own_name) for bot, each in zip(bots, latest, strict=True)]


def read_one_hand_in(path: Path, read_bot_yaml: BotYamlReader) -> BotSpec:
    """Read a zip or a folder exactly as it would be read inside an export."""
    if path.is_dir():
        submission = Submission(path.resolve().name, "", folder_tree(path, "", path.resolve()))
    else:
        submission = Submission(path.stem, "", {path.name: file_at(path, path.name)})
    if _is_whole_export(submission.files, is_zip=not path.is_dir()):
        raise InputError(
            f"'{path.name}' is a whole export, not one hand-in; give it with --hand-ins, or "
            "as `hand-ins` in a tournament file"
        )
    return _make_bot(submission, (), "", read_bot_yaml)


def _is_whole_export(tree: Tree, is_zip: bool) -> bool:
    with suppress(InputError):  # reading it as a hand-in says what is wrong
        for file in list(tree.values()) if is_zip else ():
            if isinstance(file, File) and file.size <= MAX_MEGABYTES * 1_000_000:
                tree = hand_in_zip_tree(file.read(), "", "cp437")  # which reads any name
        *_, tree = _layers(tree)
        return is_from_platform(tree) and not _has_usual_entry(tree)
    return False


def _open_export(path: Path, encoding: str, stack: ExitStack) -> Tree:
    if path.is_dir():
        return folder_tree(path, encoding)
    try:
        file = stack.enter_context(path.open("rb"))
    except OSError as error:
        raise InputError(f"'{path.name}' cannot be read: {error.strerror}") from None
    return zip_tree(file, f"'{path.name}'", encoding, is_export=True)


def _unwrapped(export: Tree, is_zip: bool) -> Tree:
    """Look into a folder that is alone in the export, unless it is the only hand-in."""
    for inner in islice(_layers(export), 1, None):
        if not is_from_platform(inner) and (not is_zip or _is_one_hand_in(inner)):
            break
        export = inner
    return export


def _layers(tree: Tree) -> Iterator[Tree]:
    """Yield a tree and then, while it holds nothing but one folder, what is in that folder."""
    for _ in range(MAX_FOLDERS_DEEP + 1):
        yield tree
        item = next(iter(tree.values())) if len(tree) == 1 and ".." not in tree else None
        if item is None or isinstance(item, File) or is_from_platform(tree):
            return
        tree = item()


def _has_usual_entry(tree: Tree) -> bool:
    return any(usual_name(name).lower() in ("bot.py", ENTRY_FILE) for name in tree)


def _is_one_hand_in(tree: Tree) -> bool:
    *_, tree = _layers(tree)
    if is_from_platform(tree):
        return False
    if len(tree) < 2 or _has_usual_entry(tree):
        return True
    if any(name.lower().endswith((".zip", ".ipynb")) for name in tree):
        return False
    try:
        return len(BotFiles(read_contents(tree, "cp437")).candidates()) < 2
    except InputError:
        return False


def _make_bot(
    submission: Submission, exports: tuple[str, ...], encoding: str, read_bot_yaml: BotYamlReader
) -> BotSpec:
    name, id, platform, earlier_ids, _ = submission.person
    hand_in = HandIn(id or "", exports=exports, platform=platform, earlier_ids=earlier_ids)
    try:
        files = read_contents(submission.files, encoding)
        bot_files = BotFiles(files)
        hand_in = hand_in._replace(entry=bot_files.entry(), digest=digest(name, files))
        root = store(hand_in.digest, files)
        entry = root / hand_in.entry
        shown = "/".join([name, *entry.parent.relative_to(root).parts])
        folder = Folder(str(entry.parent), "" if submission.is_lone_file else shown, str(root))
        bot: BotSpec = PythonBot(name, folder=folder, file=entry.name)
        if entry.name == ENTRY_FILE:
            bot = _from_bot_yaml(name, folder, read_bot_yaml)
        unused = bot_files.unused_bots([hand_in.entry, *_files_run_by(bot)])
        hand_in = hand_in._replace(unused_bots=(*unused, *zips_with_a_bot(files, encoding)))
    except InputError as error:
        bot = BrokenBot(name, problem="; ".join(error.problems))
    return replace(bot, name=name, hand_in=hand_in)


def _files_run_by(bot: BotSpec) -> list[str]:
    """Return paths from the top of the hand-in. Any word of a command may be one."""
    if not isinstance(bot, PythonBot | ProgramBot):
        return []
    words = [bot.file] if isinstance(bot, PythonBot) else bot.command + bot.build
    return [posixpath.normpath(posixpath.join(*bot.folder.within_root, word)) for word in words]


def _from_bot_yaml(name: str, folder: Folder, read_bot_yaml: BotYamlReader) -> BotSpec:
    """A hand-in's bot.yaml may name only its own files, or a built-in."""
    bot = read_bot_yaml(Path(folder.join(ENTRY_FILE)), folder.show(ENTRY_FILE))
    if isinstance(bot, FolderBot) and Path(bot.folder.path).is_relative_to(folder.root):
        own = bot.folder._replace(root=folder.root)
        return replace(bot, folder=own._replace(shown="/".join([name, *own.within_root])))
    if not bot.is_built_in:
        problem = "the `bot` must be one of the files that are handed in"
        raise InputError(f"{folder.show(ENTRY_FILE)}: {problem}")
    return bot


class ExceptError(InputError):
    """A value in `except` does not say whom to leave out."""


def _unique_names(found: Sequence[Submission]) -> list[str]:
    counts = Counter(each.name for each in found)
    return [_long_name(each) if counts[each.name] > 1 else each.name for each in found]


def merged(earlier: Sequence[Submission], later: Sequence[Submission]) -> list[Submission]:
    """Replace each earlier submission whose authors have all handed in again."""
    people, known = [each.person for each in later], [each.person for each in earlier]
    pairs, result, replaced = match_people(people, known, log_warning), [], []
    taken = {new.own_name for new in later}
    for at, old in enumerate(earlier):
        newer = [later[new] for new, each in pairs if each == at]
        ids = set().union(*(member_ids(new.id) for new in newer))
        if is_split := bool(member_ids(old.id) & ids and member_ids(old.id) - ids):
            names = " and ".join(map(_long_name, newer))
            log_warning(
                f"Only some members of {old.person.label} handed in again, as {names} in "
                f"{newer[0].export}. The group's earlier work is entered too."
            )
        if newer and not is_split:
            replaced.append(old.person.label)
        else:
            result.append(old._replace(own_name=_long_name(old)) if old.own_name in taken else old)
    matched = {new for new, _ in pairs}
    added = [each.label for at, each in enumerate(people) if at not in matched]
    for what, labels in {"Replaced the work of": replaced, "Added": added}.items():
        if labels:
            log_warning(f"{what} {', '.join(labels)} from {later[0].export}.")
    for new, at in same_entrants(pairs, people, known).items():
        people[new] = people[new].after(known[at]) if people[new].id else known[at]
    return result + [
        each._replace(name=name, id=id or "", platform=platform, earlier_ids=earlier_ids)
        for each, (name, id, platform, earlier_ids, _) in zip(later, people, strict=True)
    ]


def without(found: Sequence[Submission], values: Sequence[str]) -> list[Submission]:
    """Return the rest, under the unique names that they would have with nobody left out."""
    names, left_out, problems = _unique_names(found), [], []
    for value in values:
        by_id = [each for each in found if value == each.id or value in each.person.ids]
        matches = by_id + [e for e in found if e not in by_id and _is_called(e, value)]
        if not matches:
            known = [*names, *(each.id for each in found if each.id)]
            hint = did_you_mean(value, known) or "; give the name or id of a hand-in"
            problems.append(f"'{value}' in `except` matches nobody{hint}")
        elif len(matches) > 1 and matches != by_id:
            choices = " or ".join(map(_long_name, matches))
            problems.append(f"'{value}' in `except` could be {choices}; write one of those instead")
        for each in matches:
            left_out.append(each)
            if value in member_ids(each.id) and value != each.id:
                log_warning(f"Left out all of {each.person.label}, because `except` has {value}.")
    if problems:
        raise ExceptError(*problems)
    return [
        e._replace(name=name) for e, name in zip(found, names, strict=True) if e not in left_out
    ]


def _long_name(each: Submission) -> str:
    return f"{each.name} ({each.id})" if each.id else each.file_name or each.name


def _is_called(submission: Submission, name: str) -> bool:
    names = plain_name(submission.name), plain_name(_long_name(submission))
    return plain_name(name) in names or submission.person.is_labelled(name)
