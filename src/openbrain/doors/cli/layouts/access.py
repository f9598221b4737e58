"""Tokens and the contract on a terminal."""

from openbrain.doors.cli.cards import plain
from openbrain.doors.cli.layouts.generic import Lines, layout
from openbrain.features.access import invitations, tokens
from openbrain.features.admin import contract


@layout.register
def _new_token(reply: tokens.NewToken) -> Lines:
    yield plain(reply.token, "bold")
    yield plain(f"{reply.name}: {reply.role} in {reply.namespace}. It is not shown again.", "dim")


@layout.register
def _invitation(reply: invitations.Invitation) -> Lines:
    yield plain(reply.link, "bold")
    yield plain(f"Pass it on to {reply.name}. It works once, for a week.", "dim")


@layout.register
def _contract(reply: contract.Contract) -> Lines:
    yield plain(f"Contract {reply.version}, {len(reply.operations)} operations, hash {reply.hash}")
    yield from map(plain, reply.differences)
