"""Showing a reply to a person."""

import pkgutil
from importlib import import_module

from openbrain.core.reply import Page, Reply
from openbrain.doors.cli import layouts
from openbrain.doors.cli.cards import plain, say
from openbrain.doors.cli.layouts.generic import layout
from openbrain.features.retrieval import search


def render(reply: Reply) -> None:
    # The other layouts would import every feature, which a search need not wait for.
    names = (each.name for each in pkgutil.iter_modules(layouts.__path__))
    for name in ["results"] if isinstance(reply, search.Results) else names:
        import_module(f"{layouts.__name__}.{name}")
    say(*layout(reply))
    notices = list(reply.notices)
    if isinstance(reply, Page) and reply.next_offset and not isinstance(reply, search.Results):
        notices.append(f"There are more; add --offset {reply.next_offset}.")
    say(*(plain(notice, "yellow") for notice in notices), stderr=True)
