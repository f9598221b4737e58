"""The write path: what every write gets without asking."""

from dataclasses import FrozenInstanceError, replace

import pytest

from openbrain.core.context import Context
from openbrain.core.principal import Principal
from openbrain.core.writer import writing
from openbrain.store import memories

SECRET = "ghp_" + "a1B2" * 9


def reword(brain, id, text, *, method="update_all", **options):
    context = Context.of(brain.runtime, brain.caller)
    with writing(context, "update", **options) as writer:
        (before,) = memories.having(writer.connection, context.readable, "id", [id])
        getattr(writer, method)([(before, replace(before, text=text))])


def test_a_write_is_embedded_when_its_block_ends_unless_it_asks_not_to_be(brain):
    id = brain.capture("The kiln is electric").id
    reword(brain, id, "The kiln burns gas")
    assert brain.status().pending_vectors == 0
    reword(brain, id, "The kiln burns wood", embed=False)
    assert brain.status().pending_vectors == 1


@pytest.mark.parametrize("method", ["update_all", "update_rows"])
def test_no_update_skips_masking(no_models, brain, method):
    id = brain.capture("The token is in the safe").id
    reword(brain, id, f"The token is {SECRET}", method=method)
    assert brain.fetch(id).text == "The token is [masked GitHub token]"


def test_a_derived_context_leaves_its_origin_alone_and_shares_its_notices(no_models, brain):
    caller = replace(brain.caller, principal=Principal("ana", "own", ("shared",)), project="shop")
    context = Context.of(brain.runtime, caller)
    derived = context.reading_only("shared").in_project("blog")
    derived.notice("Left some out.")
    assert (derived.readable, derived.project) == (("shared",), "blog")
    assert (context.readable, context.project) == (("own", "shared"), "shop")
    assert context.notices == ["Left some out."]
    with pytest.raises(FrozenInstanceError):
        context.project = "blog"
