"""The entry point: every failure ends as a short message, never a traceback."""

import io
import os
import sys
from collections.abc import Sequence

from lagspace.cli.arguments import build_parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every console has Greek letters
    options = build_parser().parse_args(arguments or ["--help"])
    try:
        from lagspace.cli.commands import run_command

        run_command(options, arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        return _fail("there is not enough memory for this job; try part of the series")
    except (ValueError, TypeError, ImportError) as error:
        return _fail(str(error))
    return 0


def _fail(message: str, status: int = 1) -> int:
    print("lagspace:", " ".join(message.split()), file=sys.stderr)
    return status
