"""`brain slack` and `brain nats`: commands that listen until they are stopped."""

import json as json_module
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from openbrain.base.extras import require_extra
from openbrain.doors.cli.commands import JsonFlag

if TYPE_CHECKING:
    from openbrain.core.runtime import Runtime


def slack(json: JsonFlag = False) -> None:
    """Remember what is said in Slack's channels, by Socket Mode."""
    require_extra("slack")
    from openbrain.doors.slack.socket_mode import listen

    with _running() as runtime:
        listen(runtime, _announcer(json))


def nats(json: JsonFlag = False) -> None:
    """Answer operations on a NATS bus."""
    require_extra("nats")
    import asyncio

    from openbrain.doors.nats.responder import Responder

    with _running() as runtime:
        asyncio.run(Responder(runtime).run(_announcer(json)))


@contextmanager
def _running() -> Iterator["Runtime"]:
    from openbrain.client.brain import Brain

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that the store is closed.
    with Brain.open() as brain:
        brain.start_worker()
        yield brain.runtime


def _announcer(as_json: bool) -> Callable[[list[str]], None]:
    def announce(places: list[str]) -> None:
        plain = f"Listening to {', '.join(places)}."
        print(json_module.dumps({"listening": places}) if as_json else plain, flush=True)

    return announce
