"""The process in which a solver runs. It reads pickled requests and writes pickled replies.

The first request is a function that loads the solver; each later one is a pair (X, y).
"""

import io
import os
import pickle
import signal
import sys
import textwrap
import threading
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import IO, Any

import numpy as np

from exactols.auditing.answers import Floats, Reply, read_reply

_MESSAGE_LENGTH = 200


def send(message: object, stream: IO[bytes]) -> None:
    pickle.dump(message, stream)
    stream.flush()


def receive(stream: IO[bytes], on_end: Callable[[], None] = lambda: None) -> SimpleQueue[Any]:
    """Return a queue that fills with the messages on `stream`, and then a final None."""
    messages: SimpleQueue[Any] = SimpleQueue()

    def read() -> None:
        with stream, suppress(EOFError, pickle.UnpicklingError):
            while True:
                messages.put(pickle.load(stream))
        on_end()
        messages.put(None)

    threading.Thread(target=read, daemon=True).start()
    return messages


def kill_with_children(process: int) -> None:
    """End a worker, and the programs that it started."""
    with suppress(ProcessLookupError, PermissionError):  # It has ended already.
        if sys.platform == "win32":
            os.kill(process, signal.SIGTERM)
        else:
            os.killpg(process, signal.SIGKILL)


def serve() -> None:
    # The pipes move out of the way, so that a solver that prints or reads cannot disturb them.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    # A solver that hangs must not outlive an audit that was killed.
    requests = receive(incoming, on_end=lambda: kill_with_children(os.getpid()))
    try:
        solve = requests.get()()
        if not callable(solve):
            raise TypeError("it is not a function")
    except BaseException as error:
        send(Reply(fault=_described(error)), outgoing)
        return
    send(Reply(), outgoing)
    for X, y in iter(requests.get, None):
        send(_call(solve, X, y), outgoing)


def _call(solve: Callable[[Floats, Floats], object], X: Floats, y: Floats) -> Reply:
    originals = {"X": X, "y": y}
    lent = {name: array.copy() for name, array in originals.items()}
    head = _Head()
    printed = io.TextIOWrapper(head, encoding="utf-8", errors="replace", write_through=True)
    with redirect_stdout(printed), redirect_stderr(printed), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message)
        try:
            reply = read_reply(solve(*lent.values()), X.shape[1])
        except BaseException as error:  # Even sys.exit is the solver's result.
            reply = Reply(fault=_described(error))
    changed = [name for name in lent if not np.array_equal(lent[name], originals[name])]
    if changed and reply.fault is None:
        reply = replace(reply, fault=f"changed its input {' and '.join(changed)}")
    return replace(reply, output=_one_line(head.kept.decode(errors="replace")))


class _Head(io.BytesIO):
    """A stream that keeps only its start, however much is written to it."""

    kept = b""

    def write(self, data: Any) -> int:
        if len(self.kept) < 4 * _MESSAGE_LENGTH:
            self.kept += bytes(data[: 4 * _MESSAGE_LENGTH])
        return len(data)


def _described(error: BaseException) -> str:
    message = _one_line(str(error)).rstrip(".")
    if isinstance(error, ChildProcessError):  # The file protocol words its own failures.
        return message
    return f"raised {type(error).__name__}" + (f": {message}" if message else "")


def _one_line(text: str) -> str:
    printable = "".join(c if c.isprintable() else " " for c in text[: 4 * _MESSAGE_LENGTH])
    return textwrap.shorten(printable, _MESSAGE_LENGTH, placeholder=" …")
