"""A private copy of a bot's files. Each process gets a new one, so a bot can keep no notes."""

import os
import shutil
import site
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from gops.entrants.files import files_to_copy
from gops.entrants.specs import BotSpec, FolderBot
from gops.errors import NO_ROOM, HostingError, os_problem
from gops.home import tables_folder
from gops.hosting.disk import COPIED_AT, disk_full
from gops.hosting.reaper import remove_tree

Spec = TypeVar("Spec", bound=BotSpec)


def deep_enough(names: Iterable[str]) -> str:
    """Return a relative folder from which none of these paths leads out, even with `..`."""
    return os.path.join("files", *["_"] * max((n.split("/").count("..") for n in names), default=0))


def working_copy(bot: Spec, parent: str) -> tuple[str, Spec]:
    """Return a new folder with its files and a scratch folder, and the bot as it runs there."""
    path = ""
    try:
        path = tempfile.mkdtemp(prefix="", dir=parent)
        os.mkdir(scratch_in(path))
        if not isinstance(bot, FolderBot):
            return path, bot
        names = files_to_copy(bot)
        top = os.path.join(path, deep_enough(names), os.path.basename(bot.folder.top) or "_")
        os.makedirs(top)
        for name in names:
            source, copy = Path(bot.folder.top, name), Path(os.path.normpath(Path(top, name)))
            (copy if name.endswith("/") else copy.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                shutil.copyfile(source, copy)
                copy.chmod(0o700 if os.access(source, os.X_OK) else 0o600)
                os.utime(copy, (COPIED_AT, COPIED_AT))
    except OSError as error:
        problem = HostingError(f"cannot copy {error.filename}: {os_problem(error)}")
        problem = disk_full(parent) if error.errno in NO_ROOM else problem
        remove_tree(path)
        raise problem from None
    return path, replace(bot, folder=bot.folder.moved_to(top))


def scratch_in(copy: str) -> str:
    return os.path.join(copy, "scratch")


def variables_for(copy: str, private_home: bool) -> dict[str, str]:
    """Return the variables that send a bot's temporary files to its scratch folder."""
    variables = dict.fromkeys(["TMPDIR", "TEMP", "TMP"], scratch_in(copy))
    if private_home:
        variables |= dict.fromkeys(["HOME", "USERPROFILE"], scratch_in(copy))
        # These two are otherwise found from the real home.
        variables["GOPS_HOME"] = str(tables_folder().parent)
        variables["PYTHONUSERBASE"] = site.getuserbase()
    return variables
