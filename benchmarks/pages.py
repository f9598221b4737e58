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
from openbrain.doors.server.app import build_app
from openbrain.features.access.web_sessions import sign_in_link

SIZES = (1000, 100_000)
PAGES = ("/", "/browse", "/browse?kind=note", "/browse?kind=decision", "/browse?tags=kiln")
PAGES += ("/timeline", "/tasks", "/projects", "/wiki", "/conflicts", "/grade", "/activity")


def signed_in(stack: ExitStack, size: int, real: list[dict[str, str]]) -> TestClient:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (folder / "config.toml").write_text("[server]\nrate = 100000")
    (rows := folder / "rows.jsonl").write_text("".join(generated_rows(real, 0, size)))
    brain = stack.enter_context(Brain.open(folder))
    brain.import_(rows)
    for number in range(30):
        brain.task_create(f"Task {number}")
        brain.capture(f"Decision {number}", kind="decision", tags="kiln", created_at="2020-01-01")
    client = stack.enter_context(TestClient(build_app(brain.runtime), "http://localhost"))
    client.get(f"/?key={sign_in_link(brain.runtime)}")
    client.follow_redirects = False
    return client


def main() -> None:
    os.environ["OPENBRAIN_EMBEDDING_MODEL"] = "none"  # No list page uses a vector.
    real = rows_of([Path(each) for each in sys.argv[1:]])
    with ExitStack() as stack:
        clients = [signed_in(stack, size, real) for size in SIZES]
        for page in PAGES:
            for client in clients:
                client.get(page).raise_for_status()
            rounds = [[seconds(partial(e.get, page)) for e in clients] for _ in range(15)]
            small, large = (1000 * statistics.median(each) for each in zip(*rounds, strict=True))
            print(f"{page:24} {small:6.1f} ms {large:6.1f} ms {large / small:5.2f}x")


if __name__ == "__main__":
    main()
