"""Record the contract in tests/contract: its shapes, and some calls with their replies.

It refuses if the contract has lost something, as a client may rely on that.
"""

import json
import re
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from starlette.testclient import TestClient

from openbrain import Brain
from openbrain.core.contract import differences
from openbrain.doors.server.app import build_app
from openbrain.features.admin.contract import own_shapes

FOLDER = Path(__file__).parents[1] / "tests" / "contract"
CALLS: list[tuple[str, dict[str, Any]]] = [
    ("capture", {"text": "We use MySQL", "ref": "a", "kind": "decision", "tags": ["db"]}),
    ("capture", {"text": "We use Postgres", "supersedes": "a", "tags": ["db"]}),
    ("search", {"query": "postgres", "limit": 1}),
    ("fetch", {"id": "a"}),
    ("fetch", {"id": "nothing"}),
    ("task_create", {"text": "Move the data", "due": "2030-02-01"}),
    ("session_wrap", {"summary": "Half done", "session": "s"}),
    ("search", {"querry": "x"}),
    ("purge", {"id": "a"}),
]


def exchanges(home: Path) -> list[dict[str, Any]]:
    with Brain.open(home, clock=lambda: datetime(2030, 1, 15, 12, tzinfo=UTC)) as brain:
        headers = {"authorization": f"Bearer {brain.token_create('client').token}"}
        with TestClient(build_app(brain.runtime), "http://localhost", headers=headers) as client:
            replies = [client.post(f"/api/v1/{name}", json=arguments) for name, arguments in CALLS]
    return [
        {
            "operation": name,
            "arguments": arguments,
            "status": reply.status_code,
            "reply": json.loads(re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "ID", reply.text)),
        }
        for (name, arguments), reply in zip(CALLS, replies, strict=True)
    ]


def record() -> None:
    shapes = FOLDER / "shapes.json"
    if lost := differences(json.loads(shapes.read_text()) if shapes.exists() else {}, own_shapes()):
        sys.exit("\n".join(lost))
    lines = (f"{json.dumps(name)}: {json.dumps(shape)}" for name, shape in own_shapes().items())
    shapes.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    with tempfile.TemporaryDirectory() as folder:
        (FOLDER / "calls.json").write_text(json.dumps(exchanges(Path(folder)), indent=1) + "\n")
