"""How much longer the web app's list pages take in a large store than in a small one.

python benchmarks/pages.py ../shared/data/recall/locomo-0
"""

import os
import statistics
import sys
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from scale import generated_rows
from speed import rows_of, seconds
from starlette.testclient import TestClient

from openbrain import Brain
from openbrain.domain.memory import new_id
from openbrain.doors.server.app import build_app
from openbrain.features.access.web_sessions import sign_in_link
from openbrain.store import judgements

SIZES = (1000, 100_000)
PAGES = ("/", "/browse", "/browse?kind=note", "/browse?kind=decision", "/browse?tags=kiln")
PAGES += ("/timeline", "/tasks", "/projects", "/wiki", "/conflicts", "/grade", "/activity")
PAGES += ("/conversations", "/documents")
CONFLICTS = (100, 10_000)


def add_conflicts(brain: Brain, total: int) -> None:
    """Generated, as judging so many takes hours."""
    rest = (True, 0.9, 3, "Generated.", "local", brain.runtime.clock())
    made = [judgements.Judgement(new_id(), "default", n, n + 1, *rest) for n in range(1, total + 1)]
    with brain.runtime.database.writing() as connection:
        judgements.add(connection, made)


def signed_in(
    stack: ExitStack, size: int, real: list[dict[str, str]], conflicts: int = 0
) -> TestClient:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "config.toml").write_text("[server]\nrate = 100000")
    (rows := folder / "rows.jsonl").write_text("".join(generated_rows(real, 0, size)))
    brain = stack.enter_context(Brain.open(folder))
    brain.import_(rows)
    for number in range(30):
        brain.task_create(f"Task {number}")
        brain.capture(f"Decision {number}", kind="decision", tags="kiln", created_at="2020-01-01")
    add_conflicts(brain, conflicts)
    client = stack.enter_context(TestClient(build_app(brain.runtime), "http://localhost"))
    client.get(f"/?key={sign_in_link(brain.runtime)}")
    client.follow_redirects = False
    return client


def compare(clients: list[TestClient], page: str) -> None:
    for client in clients:
        client.get(page).raise_for_status()
    rounds = [[seconds(partial(e.get, page)) for e in clients] for _ in range(15)]
    small, large = (1000 * statistics.median(each) for each in zip(*rounds, strict=True))
    print(f"{page:24} {small:6.1f} ms {large:6.1f} ms {large / small:5.2f}x")


def main() -> None:
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = "none"  # No list page uses a vector.
    real = rows_of([Path(each) for each in sys.argv[1:]])
    with ExitStack() as stack:
        clients = [signed_in(stack, size, real) for size in SIZES]
        for page in PAGES:
            compare(clients, page)
        print(f"The sidebar, with open conflicts: {CONFLICTS}")
        compare([signed_in(stack, max(CONFLICTS) + 1, real, e) for e in CONFLICTS], "/capture")


if __name__ == "__main__":
    main()
