"""Handing the agent its context: at the start of a session, and with a prompt."""

import json
import sys
from pathlib import Path

from openbrain.base.errors import BrainError
from openbrain.base.paths import named_vault
from openbrain.base.spool import read_or_none, write_private
from openbrain.base.transcripts.speech import own_words, without_private
from openbrain.base.transcripts.transcript import CURSOR
from openbrain.client.brain import Brain
from openbrain.client.target import open_target
from openbrain.core.principal import Caller
from openbrain.domain.settings import load_settings
from openbrain.doors.hooks.event import Event

_PATIENCE_SECONDS = 1.0
_LONGEST_QUERY = 1000
_MOST_SHOWN_IDS = 100


def inject(event: Event) -> None:
    prompt = without_private(own_words(event.text("prompt")))
    is_start = event.name.lower() == "sessionstart"
    if not is_start and (len(prompt.split()) < 3 or prompt.startswith("/")):
        return
    progress_file = event.progress_file("shown")
    shown = [] if is_start else read_or_none(progress_file) or []
    try:
        home = Path(event.home)
        caller = Caller(
            source="hook",
            agent=event.client,
            project=event.project,
            folder=event.folder,
            vault=named_vault(),
            records_use=False,
            download_patience=_PATIENCE_SECONDS,
        )
        with Brain(open_target(home), caller) as brain:
            if is_start:
                pack = brain.context(
                    budget=load_settings(home).hooks.budget, session=event.session or None
                )
            else:
                pack = brain.recall(prompt[:_LONGEST_QUERY], exclude=shown)
    except BrainError as error:
        if is_start:
            _print_json({"systemMessage": f"Open Brain gave no context. {error}"})
        raise
    if pack.text:
        text = "\n".join([pack.text, *pack.notices]) if is_start else pack.text
        output = {"hookEventName": event.name, "additionalContext": text}
        is_cursor = event.client == CURSOR
        _print_json({"additional_context": text} if is_cursor else {"hookSpecificOutput": output})
        write_private(
            progress_file, [*shown, *(each.id for each in pack.citations)][-_MOST_SHOWN_IDS:]
        )


def _print_json(output: dict[str, object]) -> None:
    sys.stdout.write(json.dumps(output) + "\n")
    sys.stdout.flush()
