"""The command line. Its modules load NumPy and the rest inside a command, so that help comes at once."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

import typer

from graphmatch.cli.batch import batch
from graphmatch.cli.generate import demo, generate
from graphmatch.cli.halves import halves
from graphmatch.cli.info import info
from graphmatch.cli.joint import joint
from graphmatch.cli.match import match
from graphmatch.cli.reproduce import reproduce
from graphmatch.cli.score import score
from graphmatch.cli.terminal import INTERRUPTED, STOPPED, TERMINATED, Terminated, say, stopping_promptly
from graphmatch.errors import GraphMatchError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,  # Rich takes longer to load than all the rest of the help
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (match, halves, joint, demo, generate, score, info, batch, reproduce):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context, version: bool = typer.Option(False, "--version", help="Show the version.")
) -> None:
    """Find which vertex is which in two noisy copies of a network."""
    if version:
        from importlib.metadata import version as installed

        typer.echo(f"graphmatch {installed('graphmatch')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for bad input, 2 for bad usage, 130 after Ctrl-C."""
    try:
        with stopping_promptly():
            status = app(arguments, prog_name="graphmatch", standalone_mode=False)
            sys.stdout.flush()
    except GraphMatchError as error:
        return _fail(str(error), 1)
    except typer.TyperException as error:
        return _fail(getattr(error, "format_message", error.__str__)(), 2)
    except MemoryError:
        return _fail("out of memory", 1)
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except Terminated:
        status = TERMINATED
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python would fail again on flushing at exit
        return 1 if isinstance(error, BrokenPipeError) else _fail(str(error), 1)
    if status in STOPPED:
        say(STOPPED[status])
    return status or 0


def _fail(message: str, status: int) -> int:
    say(f"graphmatch: error: {' '.join(message.splitlines())}")
    return status
