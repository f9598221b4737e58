"""The `brain` command."""

import io
import sys

from openbrain.base.errors import BrainError

_INTERRUPTED = 130


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A narrow code page must not end the command.
            stream.reconfigure(errors="replace")
    arguments = sys.argv[1:]
    try:
        if arguments == ["mcp"]:  # Every assistant waits for this, so it skips the parser.
            from openbrain.doors.mcp.server import serve_stdio

            serve_stdio()
        else:
            from openbrain.doors.cli.app import run

            run(arguments)
    except BrainError as error:
        from openbrain.doors.cli.terminal import printable

        sys.exit(f"brain: {printable(str(error))}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
