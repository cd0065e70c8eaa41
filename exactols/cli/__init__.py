"""The command line. Each command is `command` in its own module, loaded only when it runs."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from exactols.errors import ExactOLSError, did_you_mean

COMMANDS = ("fit", "verify", "check", "key", "generate", "grade", "audit")

UNUSABLE_INPUT = 2
INTERRUPTED = 130  # 128 plus the signal's number, as a shell reports it.
PIPE_CLOSED = 141

_OBJECTS_PER_COLLECTION = 50_000  # At the default of 700, collecting takes a fifth of a long run.


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command {cmd_name!r}.{did_you_mean(cmd_name, COMMANDS)}")
        command: click.Command = import_module(f"exactols.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Click would end all of these with status 1, which here means a negative verdict.
        try:
            return super().invoke(ctx)
        except ExactOLSError as error:
            _complain(str(error))
            status = UNUSABLE_INPUT
        except MemoryError:
            _complain("There is not enough memory for this input.")
            status = UNUSABLE_INPUT
        except KeyboardInterrupt:
            click.echo("\nInterrupted.", err=True)
            status = INTERRUPTED
        except BrokenPipeError:
            # Python flushes standard output once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = PIPE_CLOSED
        raise click.exceptions.Exit(status)


def _complain(text: str) -> None:
    from exactols.cli.options import note

    note(f"Error: {text}")


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="exactols")
def main() -> None:
    """Least squares in exact arithmetic: every digit printed is right.

    The exit status is 0 if all is well, 1 if a certificate, claim or solver fails, and 2 if the
    input cannot be used.

    \b
    Example:
      exactols fit "y ~ x + z" examples/fund.csv
    """
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
