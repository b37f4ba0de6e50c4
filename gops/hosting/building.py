"""Runs a bot's `build` in a working copy of its files. The bot then plays from the result.

Results last until this process ends, so the same sources are built only once.
"""

import atexit
import io
import math
import os
import re
import threading
from dataclasses import replace
from pathlib import Path

from gops.entrants.files import (
    MAX_BYTES,
    MAX_FILES,
    TOO_LARGE,
    file_digest,
    files_to_copy,
    with_files,
)
from gops.entrants.programs import compiler_lines, resolve_command
from gops.entrants.specs import BotSpec, BrokenBot, Folder, ProgramBot
from gops.errors import NO_ROOM, DiskFull, InputError, patiently
from gops.hosting.disk import COPIED_AT, FILLED_THE_DISK, require_room, times_full
from gops.hosting.launcher import Launcher, Pipes, Started, Subprocess
from gops.hosting.limits import Limits
from gops.hosting.reaper import remove_tree
from gops.hosting.sandbox import Access, Sandbox, sandbox_for, with_refusal
from gops.hosting.sandbox_linux import require_sandbox
from gops.hosting.working_copy import scratch_in, variables_for, working_copy

_MAX_OUTPUT = 1 << 16
_ERROR = re.compile(r"(?i)error(\[\w+\]| \w+)?:|undefined")

_results: dict[object, Folder] = {}
_locks: dict[object, threading.Lock] = {}
_launcher = Launcher()
atexit.register(_launcher.close)


def built(bot: BotSpec, limits: Limits, sandbox: Sandbox | None) -> BotSpec:
    """Return the bot as it plays, or a BrokenBot. One with no `build` is returned as it is."""
    if not (isinstance(bot, ProgramBot) and bot.build):
        return bot
    (bot,) = with_files([bot], sandbox.hidden if sandbox else ())
    sandbox = sandbox_for(bot, sandbox)
    digests = [
        (name, file_digest(os.path.join(bot.folder.top, name))) for name in files_to_copy(bot)
    ]
    key = (bot.folder, bot.build, *digests, limits, sandbox)
    try:
        with _locks.setdefault(key, threading.Lock()):
            if key not in _results:
                _results[key] = patiently(lambda: _build(bot, limits, sandbox))
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise
        reason, *output = error.problems if isinstance(error, InputError) else [str(error.strerror)]
        problem = f"its build failed: {reason}"
        return BrokenBot(bot.name, hand_in=bot.hand_in, problem=problem, details=tuple(output))
    return with_files([replace(bot, folder=_results[key], files=None, build=(), unbuilt=bot)])[0]


def _build(bot: ProgramBot, limits: Limits, sandbox: Sandbox | None) -> Folder:
    """If it fails, raise with the reason and then the lines of its output."""
    before = times_full(temporary := _launcher.temporary_folder())
    copy, moved = working_copy(bot, temporary)
    try:
        files = (os.path.normpath(os.path.join(moved.folder.top, n)) for n in files_to_copy(bot))
        folder = moved.folder._replace(root=os.path.commonpath([moved.folder.top, *files]))
        _age_compiled_files(folder)
        command = [*resolve_command(replace(moved, command=bot.build[:1])), *bot.build[1:]]
        builder = replace(bot, command=bot.build)
        access = sandbox.access(builder, copy, require_sandbox()) if sandbox else None
        reason, output = _run(command, folder.path, copy, limits, access)
        require_room(temporary, {bot.name: (copy, 0)}, output if reason else "")
        if times_full(temporary) - before:
            remove_tree(copy)
            return _build(bot, limits, sandbox)
        if reason:
            lines = compiler_lines(output, folder, scratch_in(copy))
            first = next(filter(_ERROR.search, lines), lines[-1] if lines else "").strip()
            message = f"{os.path.basename(bot.build[0])} {reason}{f': {first}' if first else ''}"
            message = with_refusal(message, "\n".join(lines)) if sandbox else message
            raise InputError(message, *(lines if len(lines) > 1 else ()))
        _keep_plain_files(folder)
        return folder
    except BaseException as error:
        remove_tree(copy)
        if isinstance(error, DiskFull) and error.culprit:
            raise InputError(f"it {FILLED_THE_DISK}") from None
        raise


def _age_compiled_files(copy: Folder) -> None:
    """Otherwise make and javac may keep a file that was compiled on another machine."""
    for path in filter(Path.is_file, Path(copy.root).rglob("*")):
        with path.open("rb") as file:
            is_compiled = b"\0" in file.read(1024)
        if is_compiled:
            os.utime(path, (COPIED_AT - 60, COPIED_AT - 60))


def _run(
    command: list[str], folder: str, copy: str, limits: Limits, access: Access | None
) -> tuple[str, str]:
    """Return why the command failed, or "" if it did not, and the start of its output."""
    variables, output = variables_for(copy, private_home=bool(access)), io.StringIO()

    def start(pipes: Pipes) -> Started:
        pipes = (pipes[0], pipes[2], pipes[2])  # some compilers write errors to either
        return _launcher.start_program(command, folder, pipes, variables, access, limits.memory_mb)

    def keep(text: str) -> None:
        if output.tell() < _MAX_OUTPUT:
            output.write(text)

    process = Subprocess(start, limits, keep)
    try:
        process.watchdog.on_stuck = lambda: None
        process.is_awaited = True
        process.watchdog.start_clock(limits.load_seconds)
        process.close_stdin()
        process.watchdog.wait_for_end(math.inf)
    finally:
        status = process.close()
    reason = f"ended with exit status {status}" if status else ""
    if failure := process.watchdog.failure:
        reason = failure.reason + " (the `load_seconds` limit)" * (failure.kind == "timeout")
    return reason, output.getvalue()


def _keep_plain_files(folder: Folder) -> None:
    """We copy the result from outside the sandbox, so no link may lead out of it."""
    if os.path.realpath(folder.path) != folder.path or not os.path.isdir(folder.path):
        raise InputError(
            "it removed its own folder; change the `build` command so that the folder stays"
        )
    os.chmod(folder.root, 0o700)
    count = size = 0
    for parent, subfolders, files in os.walk(folder.root):
        for path in (os.path.join(parent, name) for name in subfolders + files):
            is_inside = Path(os.path.realpath(path)).is_relative_to(folder.root)
            if is_inside and (os.path.isfile(path) or os.path.isdir(path)):
                os.chmod(path, 0o700)  # in the sandbox, a linker cannot mark a file as executable
                count, size = count + 1, size + os.path.getsize(path)
            else:
                os.unlink(path)
    if count > MAX_FILES or size > MAX_BYTES:  # each of its processes would get a copy
        raise InputError(f"{TOO_LARGE} afterwards; have it remove what the bot does not need")
