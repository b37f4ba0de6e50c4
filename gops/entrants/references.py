"""Finds the bot that a reference names, without running any of it."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from pathlib import Path

from gops.bots._levels import LEVELS, TOP_LEVEL
from gops.entrants.specs import BotSpec, Folder, FolderBot, Human, ModuleBot, PythonBot, shown_path
from gops.entrants.syntax import python_files
from gops.errors import InputError, did_you_mean, first_few

BUILT_INS = Path(__file__).parent.parent / "bots"
_CODE = re.compile(r"(?i)\.(py|py\.txt|ipynb|zip|rar|7z|tar|tgz|gz|js|java|c|cpp|rs|go)$")
_MAX_NAMED = 100


def human_in(reference: str) -> Human | None:
    """Read `human` or `human:NAME`."""
    kind, _, name = reference.partition(":")
    return Human(name.strip()) if kind.strip().lower() == "human" else None


def bot_files(folder: Path) -> list[Path]:
    """List a folder's entrants. Names that start with _ are helpers."""
    return sorted(filter(is_entrant, folder.glob("*")), key=lambda file: file.name)


def is_entrant(file: Path) -> bool:
    return file.suffix == ".py" and file.name[0] not in "_." and not os.path.isdir(file)


def built_in(name: str) -> ModuleBot:
    return ModuleBot(name.replace("_", "-"), module=f"gops.bots.{name.replace('-', '_')}")


def at_level(champion: BotSpec, level: int) -> BotSpec:
    params = {key: value for key, value in champion.params.items() if key != "level"}
    return replace(champion, params=params if level == TOP_LEVEL else {**params, "level": level})


def level_of(bot: BotSpec) -> int | None:
    """Return `champion`'s level. Any other bot has none."""
    level = bot.params.get("level", TOP_LEVEL)
    is_level = type(level) is int and level in LEVELS
    return level if is_level and bot.reference == "gops.bots.champion" else None


def matches(reference: str, base: Path) -> list[Path] | None:
    """List all that is in a folder, or fits a pattern. Any other reference gives None."""
    text = with_slashes(reference)
    path = base / text
    if re.search(r"[*?[]", text) and not os.path.exists(path):
        # A folder that exists is meant as it is typed, even with brackets in its name.
        start = next((each for each in Path(text).parents if os.path.isdir(base / each)), Path())
        rest = Path(text).relative_to(start).as_posix()
        found = glob.glob(rest, root_dir=base / start, recursive=True)
        return [base / start / match for match in sorted(found)]
    if os.path.isdir(path) and ("/" in text or not _named(text, base)):
        return sorted(path.glob("*"), key=lambda file: file.name)
    return None


def expand(reference: str, base: Path) -> list[BotSpec]:
    """Resolve a reference, a folder, or a pattern such as `class/*.py`."""
    found = matches(reference, base)
    if found is None:
        return [resolve(reference, base)]
    if files := list(filter(is_entrant, found)):
        return named_by_folder([file_bot(file, base) for file in files])
    problem = f"'{reference}' holds no bots (.py files whose names do not start with _)"
    if any(path.name[0] not in "_." for path in found):
        problem += (
            "; if each file or folder in it is one author's work, give the folder as `hand-ins`"
        )
    raise InputError(problem)


def passed_over(references: Iterable[str], base: Path, bots: Sequence[BotSpec]) -> Iterator[str]:
    """Describe what a folder or a pattern leaves out, if it may be someone's work."""
    mains = [bot for bot in bots if isinstance(bot, PythonBot) and not bot.hand_in]
    imported = (file for bot in mains for file, _ in python_files([bot.path], [bot.folder.path]))
    used = {folder for file in imported for folder in file.parents}
    for reference in dict.fromkeys(references):
        found = matches(reference, base) or []
        if not os.path.isdir(base / with_slashes(reference)):  # a pattern: add its near misses
            folders = {path.parent for path in found if is_entrant(path)}
            found = sorted({*found, *(path for folder in folders for path in folder.iterdir())})
        names = [
            f"{path.name}/" if path.is_dir() else path.name
            for path in found
            if not is_entrant(path) and path.name[0] not in "_."
            if Path(os.path.abspath(path)) not in used and _holds_code(path)
        ]
        if names:
            yield (
                f"Left out of '{reference}', because only .py files are entered: "
                f"{first_few(names, _MAX_NAMED)}. To enter each file or folder as one author's "
                "work, use `hand-ins`."
            )


def _holds_code(path: Path) -> bool:
    paths = islice(path.rglob("*"), _MAX_NAMED) if path.is_dir() else [path]
    return any(_CODE.search(each.name) for each in paths)


def named_by_folder(bots: Sequence[BotSpec]) -> list[BotSpec]:
    """Where different files have one name, name each by the part of its path that differs."""
    folders: dict[str, set[tuple[str, ...]]] = {}
    for bot in bots:
        path = bot.folder.path if isinstance(bot, FolderBot) else ""
        folders.setdefault(bot.name, set()).add(Path(path).parts)

    def renamed(bot: BotSpec) -> BotSpec:
        if len(folders[bot.name]) < 2 or not isinstance(bot, PythonBot) or bot.hand_in:
            return bot
        prefix = _common_prefix_length(folders[bot.name])
        suffix = _common_prefix_length(parts[prefix:][::-1] for parts in folders[bot.name])
        own = Path(bot.folder.path).parts[prefix:]
        return replace(bot, name="/".join(own[: len(own) - suffix]) or bot.name)

    return list(map(renamed, bots))


def _common_prefix_length(paths: Iterable[Sequence[str]]) -> int:
    return len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False))))


def resolve(reference: str, base: Path) -> BotSpec:
    """Resolve one reference. Paths are relative to `base`."""
    text, _, attribute = with_slashes(reference).rpartition(":")
    if not text or not attribute.isidentifier():
        text, attribute = with_slashes(reference), ""
    if text.lower().endswith(".zip") and os.path.isfile(base / text):
        raise InputError(f"'{text}' is a zip; if it holds people's bots, give it as `hand-ins`")
    spec: PythonBot | ModuleBot
    if text.lower().endswith(".py") or "/" in text:
        spec = _at_path(text, base)
    elif named := _named(text, base):
        spec = named
    elif attribute and all(part.isidentifier() for part in text.split(".")):
        spec = _in_package(text, base)
    else:
        files = [file for folder in _drop_in_folders(base) for file in bot_files(folder)]
        known = [
            *(built_in(file.stem).name for file in bot_files(BUILT_INS)),
            *(file.stem for file in files),
        ]
        hint = did_you_mean(text, {*known, "human"} - {text}) or (
            "; `gops bots` lists them, and a person plays as human:NAME"
        )
        if os.path.isfile(base / f"{text}.py"):
            hint = f" (did you mean '{text}.py'?)"
        raise InputError(f"there is no bot called '{reference}'{hint}")
    return replace(spec, attribute=attribute)


def with_slashes(reference: str) -> str:
    if "\0" in reference or not reference.strip():
        raise InputError(f"{reference!r} is not the name of a bot; `gops bots` lists them")
    return os.path.expanduser(reference.strip().replace("\\", "/"))


def _drop_in_folders(base: Path) -> list[Path]:
    return [base / "bots", Path.cwd() / "bots"]


def files_named(name: str, folder: Path) -> list[Path]:
    """Find the file with exactly this name, or else those that differ only in case, - and _."""

    def folded(text: str) -> str:
        return text.replace("-", "_").casefold()

    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    alike = sorted(each for each in names if folded(each) == f"{folded(name)}.py")
    files = [folder / each for each in alike if is_entrant(folder / each)]
    return [file for file in files if file.stem == name] or files


def _named(name: str, base: Path) -> PythonBot | ModuleBot | None:
    for folder in [*_drop_in_folders(base), BUILT_INS]:
        files = files_named(name, folder)
        if len(files) > 1:
            raise InputError(
                f"'{name}' could be {' or '.join(file.name for file in files)}; give the path of "
                "the one that you mean"
            )
        if files and folder == BUILT_INS:
            return built_in(files[0].stem)
        if files:
            return file_bot(files[0], base)
    return None


def _at_path(text: str, base: Path) -> PythonBot:
    path = base / text
    if os.path.isdir(path):
        raise InputError(f"'{text}' is a folder; name one bot in it")
    if not os.path.isfile(path):
        folder = text[: text.rfind("/") + 1]
        near = bot_files(path.parent) if os.path.isdir(path.parent) else []
        near_paths = [folder + file.name for file in near]
        near_paths += [f"bots/{file.name}" for file in bot_files(base / "bots")]
        raise InputError(f"there is no file '{text}'{did_you_mean(text, near_paths)}")
    return file_bot(path, base)


def _in_package(module: str, base: Path) -> PythonBot | ModuleBot:
    name, stem = module.rpartition(".")[2], module.replace(".", "/")
    for folder in (base, Path.cwd()):
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if os.path.isfile(folder / file) and not module.startswith("gops."):
                return PythonBot(name, folder=_folder(folder, base), file=file, module=module)
    return ModuleBot(name, module=module)


def file_bot(file: Path, base: Path) -> PythonBot:
    return PythonBot(file.stem, folder=_folder(file.parent, base), file=file.name)


def _folder(path: Path, base: Path) -> Folder:
    return Folder(os.path.abspath(path), shown_path(path, base))
