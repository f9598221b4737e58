"""The contract of rodaddy/open-brain, which lists all its tools."""

import hashlib
import json
from datetime import UTC, datetime

from openbrain.core.principal import Right
from openbrain.core.schemas import input_schema
from openbrain.doors.compat.agents import entries, lanes, packs
from openbrain.doors.compat.agents.terms import TOOLS, tool
from openbrain.doors.compat.toolset import Row, ToolBrain

__all__ = ["TOOLS", "entries", "lanes", "packs"]  # Each declares its tools.


@tool(Right.NONE)
def get_contract(brain: ToolBrain) -> Row:
    """Get the version, the input schema of each tool, and a hash of those."""
    version = brain.get_contract().version
    hashed = {
        "contract_version": version,
        "schema_version": 1,
        "capabilities": [{"name": name, "kind": "tool"} for name in sorted(TOOLS.tools)],
        "tool_contracts": {
            name: {"version": version, "input_schema": input_schema(each.input)}
            for name, each in TOOLS.tools.items()
        },
    }
    compact = json.dumps(hashed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashed | {
        "schema_hash": hashlib.sha256(compact.encode()).hexdigest(),
        "generated_at": datetime.now(UTC),
        "realtime_transport": {"nats": {"subject": "{env}.ob.memory.context_pack"}},
    }
