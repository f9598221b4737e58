"""A tour on a throwaway home. Every result comes from the real search."""

import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openbrain.client.brain import Brain
from openbrain.doors.cli.commands import show
from openbrain.doors.cli.terminal import print_json

_SAMPLE = Path(__file__).with_name("sample.jsonl")
_SEARCHES: list[tuple[str, str, dict[str, str]]] = [
    ("By meaning, with no word in common", "who can't eat nuts?", {}),
    ("Through a typo", "why postgers", {}),
    ("By part of an identifier", "retry_invoice", {}),
    ("What is true now", "where is the shop hosted?", {}),
    ("What was true then", "where is the shop hosted?", {"as_of": "2025-03"}),
]


def show_demo(as_json: bool) -> None:
    with tempfile.TemporaryDirectory() as home, _without_own_settings(), Brain.open(home) as brain:
        imported = brain.import_(_SAMPLE)
        brain.supersede("hosting-old", "hosting-new")
        if not as_json:
            _announce("A made-up shop's notes, in a throwaway home", f"import {_SAMPLE.name}")
            show(imported.model_copy(update={"batch": None}), as_json=False)
        searches: list[dict[str, Any]] = []
        for point, query, options in _SEARCHES:
            reply = brain.call("search", {"query": query, "limit": 1, **options})
            searches.append({"query": query, **options, **reply.model_dump(mode="json")})
            if not as_json:
                flags = "".join(f" --{k.replace('_', '-')} {v}" for k, v in options.items())
                _announce(point, f'search "{query}"{flags}')
                show(reply, as_json=False)
    if as_json:
        print_json(json.dumps({"imported": imported.imported, "searches": searches}))
    else:
        _announce("Your own memory is untouched. To start it", shlex.quote("Some text to keep"))


def _announce(point: str, command: str) -> None:
    from openbrain.doors.cli.cards import plain, say

    say("", plain(f"# {point}", "dim"), plain(f"$ brain {command}", "bold"))


@contextmanager
def _without_own_settings() -> Iterator[None]:
    """Hide our environment variables for a while.

    Above all OPENBRAIN_DB_URL, or the sample would go into the user's database.
    """
    names = [n for n in os.environ if n.startswith("OPENBRAIN_") and n != "OPENBRAIN_MODELS"]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)
