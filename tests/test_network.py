"""Nothing is contacted but the model hub on first use, and what the user has configured."""

import json
import subprocess
import sys

import pytest

# Python reports every lookup and connection to this hook, whichever library makes it.
WATCHED = """
import json, sys
seen = set()

def watch(event, arguments):
    if event == "socket.getaddrinfo":
        seen.add(f"{arguments[0]}:{arguments[1]}")
    elif event in ("socket.connect", "socket.sendto"):
        seen.add("{}:{}".format(*arguments[1]))
    elif event == "socket.gethostbyname":
        seen.add(arguments[0])

sys.addaudithook(watch)
from openbrain.doors.cli.app import run

for line in json.loads(sys.argv[1]):
    try:
        run(line)
    except SystemExit as ended:
        assert not ended.code, line
print(json.dumps(sorted(seen)))
"""
DAY = [
    ["vault", "init", "notes"],
    ["The office is in Berlin, see https://example.com/office ![](https://example.com/a.png)"],
    ["The office is in Munich now"],
    *(["search", "office"], ["ask", "where is the office"], ["audit", "--all"], ["context"]),
    *(["task", "add", "Move", "--due", "friday"], ["jobs", "run"], ["doctor"], ["status"]),
    *(["export", "out.jsonl"], ["import", "out.jsonl"], ["backup", "out.zip"], ["reindex"]),
]


def contacted(lines):
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, json.dumps(lines)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.slow
def test_with_its_models_it_contacts_nobody(command):
    command("models fetch")
    assert contacted(DAY) == []


def test_it_contacts_only_the_llm_that_was_configured(no_models, llm):
    assert contacted([DAY[1], ["ask", "where is the office"]]) == [llm.url.removeprefix("http://")]


def test_the_first_use_contacts_only_the_hub(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", endpoint.url)
    assert contacted([DAY[1]]) == [endpoint.url.removeprefix("http://")]
