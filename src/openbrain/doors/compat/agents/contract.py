"""The contract of rodaddy/open-brain, which lists all its tools."""

import hashlib
import json
from datetime import UTC, datetime

from openbrain.core.principal import Right
from openbrain.core.schemas import input_schema
from openbrain.doors.compat.agents import (
    entries,
    lanes,
    packs,
    records,
    searches,
    turns,
    working_set,
)
from openbrain.doors.compat.agents.terms import TOOLS, tool
from openbrain.doors.compat.toolset import Row, ToolBrain

__all__ = [
    "TOOLS",
    "entries",
    "lanes",
    "packs",
    "records",
    "searches",
    "turns",
    "working_set",
]  # Each declares its tools.

# The versions of these tools that its clients ask for at least, and whose arguments ours take.
_VERSIONS = {
    "session_start": 2,
    "session_wrap": 2,
    "agent_context_pack": 3,
    "append_session_event": 8,
}


@tool(Right.NONE)
def get_contract(brain: ToolBrain) -> Row:
    """Get the version, the input schema of each tool, and a hash of those."""
    versions = {name: _VERSIONS.get(name, 1) for name in sorted(TOOLS.tools)}
    hashed = {
        "contract_scope": "required_openbrain_memory_contract",
        "contract_version": brain.get_contract().version,
        "schema_version": 1,
        "capabilities": [
            {"name": name, "kind": "tool", "version": version} for name, version in versions.items()
        ],
        "tool_contracts": {
            name: {
                "version": versions[name],
                "input_schema": input_schema(each.input),
                "output_shape": "JSON text",
            }
            for name, each in TOOLS.tools.items()
        },
    }
    compact = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashed | {
        "schema_hash": hashlib.sha256(compact.encode()).hexdigest(),
        "generated_at": datetime.now(UTC),
        "realtime_transport": {"nats": {"subject": "{env}.ob.memory.context_pack"}},
    }
