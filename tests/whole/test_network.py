"""Nothing is contacted but the model hub on first use, and what the user has configured."""

import json
import shutil
import subprocess
import sys

import pytest

# Python reports each lookup and connection of its own to this hook. Native code needs strace.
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


@pytest.mark.slow
def test_nor_does_native_code_in_a_process_that_lives_on(command, tmp_path, monkeypatch):
    if not shutil.which("strace"):
        pytest.skip("install strace to watch native code")
    command("models fetch")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")  # This process has set it; that one has to.
    code = (
        "import openbrain, time\n"
        "with openbrain.Brain.open() as brain:\n"
        "    brain.start_worker(), brain.capture('Hello there'), brain.search('hello')\n"
        "    time.sleep(12)"
    )
    watch = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-o",
        tmp_path / "calls",
        "-e",
        "trace=connect,sendto,sendmmsg",
    ]
    subprocess.run(
        [*watch, "-e", "inject=connect:error=ENETUNREACH", sys.executable, "-c", code], check=True
    )
    calls = (tmp_path / "calls").read_text()
    assert ("exited with 0" in calls, "AF_INET" in calls) == (True, False)
    assert not (tmp_path / ".cache" / "Microsoft").exists()


def test_it_contacts_only_the_llm_that_was_configured(no_models, llm):
    assert contacted([DAY[1], ["ask", "where is the office"]]) == [llm.url.removeprefix("http://")]


def test_the_first_use_contacts_only_the_hub(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", endpoint.url)
    assert contacted([DAY[1]]) == [endpoint.url.removeprefix("http://")]
