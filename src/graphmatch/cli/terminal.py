"""What a person at the terminal sees: messages, progress, and a prompt answer to Ctrl-C."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

INTERRUPTED, TERMINATED = 130, 143
STOPPED = {INTERRUPTED: "graphmatch: interrupted", TERMINATED: "graphmatch: terminated"}
# Seconds that Ctrl-C allows for tidying up. A thread inside a parser or a compiler cannot be asked to stop.
GRACE = 1.0
COMPILING = "Compiling for this machine. This takes a while, and happens once for each kind of job."

_SHOW_CURSOR = "\x1b[?25h"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def emit(chunks: Iterable[str]) -> None:
    """Results go to standard output as UTF-8, whatever the locale."""
    sys.stdout.flush()
    for chunk in chunks:
        sys.stdout.buffer.write(chunk.encode(errors="backslashreplace"))
    sys.stdout.buffer.flush()


class Terminated(BaseException):
    """SIGTERM, which unwinds the stack as Ctrl-C does, so that workers stop and no draft is left."""


@contextmanager
def stopping_promptly() -> Iterator[None]:
    def give_up(status: int) -> None:
        os.write(2, f"{_SHOW_CURSOR * os.isatty(2)}{STOPPED[status]}\n".encode())
        os._exit(status)

    def stop(number: int, _: object) -> None:
        timer = threading.Timer(GRACE, give_up, [128 + number])
        timer.daemon = True
        timer.start()
        raise KeyboardInterrupt if number == signal.SIGINT else Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Draw `runtime.progress` calls, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    from graphmatch.native.runtime import listening

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task("Starting", total=None)
        (task,) = bar.tasks

        def show(stage: str, fraction: float | None) -> None:
            # `update` cannot go back to an unknown total, and stops the clock when a stage ends.
            task.description, task.total, task.completed = (
                stage,
                None if fraction is None else 1,
                fraction or 0,
            )

        with listening(show):
            yield


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say so, once, when Numba finds a kernel missing from its cache."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                say(COMPILING)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
