"""The `brain` command."""

import gc
import io
import os
import sys

from openbrain.base.errors import BrainError

_INTERRUPTED = 130


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"}.intersection(arguments):
        from openbrain.doors.hooks import run_hook

        run_hook(arguments[1:])
    _tune_start_up(arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A narrow code page must not end the command.
            stream.reconfigure(errors="replace")
    try:
        # Every assistant waits for these, so they skip the parser.
        if arguments in (["mcp"], ["mcp", "--replies", "brief"]):
            from openbrain.doors.mcp.server import serve_stdio

            serve_stdio(replies="brief" if "brief" in arguments else "full")
        else:
            from openbrain.doors.cli.app import run

            run(arguments)
    except BrainError as error:
        from openbrain.doors.cli.terminal import printable

        sys.exit(f"brain: {printable(str(error))}")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # Spares the interpreter a last walk over every module's objects.


def _tune_start_up(arguments: list[str]) -> None:
    # Imports make some 300,000 lasting objects, which the default setting inspects over and over.
    gc.set_threshold(200_000, 10, 10)
    # Looking for plugins reads the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Our matrices are small, and idle BLAS threads spin on the cores that the models need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments[:1] == ["search"]:
        from openbrain.models.reranker import LocalReranker

        LocalReranker().warm_tokenizer()  # The default embedder has the same one.
