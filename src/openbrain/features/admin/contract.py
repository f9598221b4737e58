"""Telling a client what this server speaks."""

from functools import cache
from typing import Annotated, Any

from openbrain.core import contract
from openbrain.core.context import Context
from openbrain.core.declaration import Family, HelpGroup
from openbrain.core.operation import REGISTRY, operation
from openbrain.core.principal import Right
from openbrain.core.reply import Reply
from openbrain.core.schemas import input_schema, output_schema

_MOST_LISTED = 100


class Contract(Reply):
    version: str
    hash: str
    operations: dict[str, Any]  # Each one's description, right and JSON Schemas.
    shapes: dict[str, Any]  # What the hash is of, and what a client declares.
    differences: list[str]

    def fit(self, tokens: int) -> None:
        self.operations, self.shapes = {}, {}
        self.notices.append("The schemas were left out for length; REST has them.")


@operation(
    Right.NONE, writes=False, needs_vault=False, family=Family.ADMIN, help_group=HelpGroup.PLUMBING
)
def get_contract(
    context: Context,
    *,
    shapes: Annotated[
        dict[str, dict[str, dict[str, str]]] | None,
        "Those that you were written against, to hear what differs.",
    ] = None,
) -> Contract:
    """Get the contract's version, its hash and the schemas of every remote operation."""
    own = own_shapes()
    return Contract(
        version=contract.VERSION,
        hash=contract.hash_of(own),
        operations={} if shapes else schemas(),
        shapes={} if shapes else own,
        differences=contract.differences(shapes or {}, own)[:_MOST_LISTED],
    )


@cache
def own_shapes() -> contract.Shapes:
    return contract.shapes_of(REGISTRY)


@cache
def schemas() -> dict[str, Any]:
    return {
        name: {
            "description": each.description,
            "right": each.right.value,
            "read_only": each.read_only,
            "input": input_schema(each.input),
            "output": output_schema(each.output),
        }
        for name, each in sorted(REGISTRY.items())
        if not each.local_only
    }
