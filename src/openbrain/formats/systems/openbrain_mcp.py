"""openbrain-mcp: the numbered thoughts of several users. Its JSON export is that one table."""

from openbrain.formats.systems.cells import Cells
from openbrain.formats.systems.mapping import Draft, Edge, System, Table, User
from openbrain.store.kinds import KindStyle


def _thought(cells: Cells) -> Draft:
    return Draft(
        {
            "text": cells.required("content"),
            "number": cells.number("id"),
            "kind": cells.word("task_type"),
            "tags": cells.items("tags"),
            "source": cells.word("source"),
        }
    )


def _link(cells: Cells) -> Edge:
    relation = cells.word("relation_type") or "related"
    return Edge(cells.required("source_id"), relation, cells.required("target_id"))


def _kind(cells: Cells) -> KindStyle:
    return KindStyle(cells.required("name"), cells.required("color"), cells.text("description"))


def _user(cells: Cells) -> User:
    return User(cells.required("id"), cells.required("name"))


OPENBRAIN_MCP = System(
    "openbrain-mcp",
    (
        Table("thoughts", "id content task_type", _thought, numbered=True),
        Table(
            "thought_links", "source_id target_id", _link, only="source_id target_id relation_type"
        ),
        Table("task_types", "name color", _kind, only="name color description"),
        Table("users", "id name", _user, only="id name", needs_name=True),
    ),
    owner="user_id",
    derived="embedding tsv",
)
