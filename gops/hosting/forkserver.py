"""A process that has imported gops and some libraries, and forks a bot's process on request.

It is told no seed and runs no bot's code, so every fork starts from the same state. Linux only.
"""

import gc
import importlib
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import PathFinder

from gops.hosting.bot_process import BotProcess, prepare_to_exit_quickly


def main(library_path: Sequence[str], kind: str, *preloaded: str) -> None:
    prepare_to_exit_quickly()
    if kind == "sandboxed":
        from gops.hosting.sandbox_linux import prepare

        prepare()
    for module in preloaded:
        with suppress(Exception):  # the bot's own import will report it
            importlib.import_module(module)
    if len(os.listdir("/proc/self/task")) > 1:  # a fork would lack the other threads
        return
    PathFinder.find_spec("_")  # caches the listing of each folder in `sys.path` for all forks
    connection = socket.socket(fileno=os.dup(0))
    process = BotProcess(library_path)
    gc.collect()
    gc.freeze()
    process.channel.switch_to(*_serve_until_forked(connection))
    process.run()


def _serve_until_forked(connection: socket.socket) -> list[int]:
    """Return only in a fork, with its standard input, output and error.

    A request with three pipes is answered by a fork's id. A request with that id is answered by the
    fork's exit status.
    """
    if sys.platform != "linux":
        raise NotImplementedError("only Linux has a forkserver")
    with connection:
        while True:
            request, pipes, _, _ = socket.recv_fds(connection, 8, 3)
            if not request:
                os._exit(0)
            if not pipes:
                answer = os.waitstatus_to_exitcode(os.waitpid(int.from_bytes(request), 0)[1])
            elif not (answer := os.fork()):
                os.setpgid(0, 0)
                return pipes
            for pipe in pipes:
                os.close(pipe)
            connection.send(answer.to_bytes(8, signed=True))
