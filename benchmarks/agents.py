"""What hooks and MCP replies cost, and how much memory a large export takes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

import anyio
import mcp
from server import BRAIN, environment
from speed import rows_of, seconds

from openbrain.base.spool import Spool

ROUNDS = 40
BACKLOG = 10_000  # Recordings in the spool.
EXPORT_BYTES = 500_000_000


def measure_hooks() -> dict[str, float]:
    """Time the hooks against a bare interpreter.

    Each round adds a prompt, a long tool result and a reply to one transcript.
    """
    with tempfile.TemporaryDirectory() as folder:
        home, transcript = Path(folder) / "home", Path(folder) / "session.jsonl"
        run = partial(subprocess.run, env=environment(home), check=True, capture_output=True)
        run([BRAIN, "capture", "We chose NATS for order events"])
        (home / "config.toml").write_text("[hooks]\noff = ['elsewhere']\n")

        def hook(name: str) -> float:
            event = {"hook_event_name": name, "session_id": "s", "transcript_path": str(transcript)}
            return seconds(
                partial(run, [BRAIN, "hook", "claude"], input=json.dumps(event).encode())
            )

        pairs = []
        for number in range(ROUNDS):
            said = [
                ("user", f"Why does the token in step {number} expire? See https://example.com"),
                ("user", [{"type": "tool_result", "content": "a line of output\n" * 2000}]),
                (
                    "assistant",
                    "The key is rotated every hour, so it has to be fetched again. " * 20,
                ),
            ]
            with transcript.open("a") as file:
                for role, content in said:
                    print(json.dumps({"type": role, "message": {"content": content}}), file=file)
            pairs.append((hook("Stop"), seconds(partial(run, [sys.executable, "-c", "pass"]))))
        stored = json.loads(run([BRAIN, "status", "--json"]).stdout)["conversation_turns"]
        assert stored == 2 * ROUNDS
        start = median(hook("SessionStart") for _ in range(5))
        for number in range(BACKLOG):
            turns = [{"role": "assistant", "text": f"Step {number} is done. " * 100, "key": "0"}]
            given = {"turns": turns, "session": str(number // 50), "agent": "codex"}
            Spool(str(home)).put({"operation": "record", "arguments": given, "namespace": None})
        behind = median(hook("SessionStart") for _ in range(5))
        return {
            "bare_ms": round(1000 * median(bare for _, bare in pairs), 1),
            "recording_ratio": round(median(own / bare for own, bare in pairs), 2),
            "session_start_s": round(start, 2),
            "behind_a_backlog_ratio": round(behind / start, 2),
        }


async def measure_replies(diary: Path) -> dict[str, float]:
    """The median size of a search's reply over MCP, and how often it has a right note."""
    queries = [json.loads(e) for e in (diary / "queries.jsonl").read_text("utf-8").splitlines()]
    figures = {}
    with tempfile.TemporaryDirectory() as folder:
        own = environment(Path(folder) / "home")
        command = [BRAIN, "import", str(diary / "memories.jsonl")]
        await anyio.run_process(command, env=own, cwd=folder)
        for replies in ("full", "brief"):
            arguments = ["mcp", "--replies", replies]
            server = mcp.StdioServerParameters(command=BRAIN, args=arguments, env=own, cwd=folder)
            sizes, found = [], []
            async with mcp.Client(server) as client:
                for each in queries:
                    result = await client.call_tool("search", {"query": each["query"]})
                    reply = result.structured_content
                    sizes.append(len(json.dumps(reply, ensure_ascii=False)))
                    if wanted := set(each["relevant"]):
                        found.append(any(hit["ref"] in wanted for hit in reply["results"]))
            figures[f"{replies}_characters"] = median(sizes)
            figures[f"{replies}_found"] = round(mean(found), 2)
    return figures


def write_export(file: Path, texts: list[str]) -> None:
    """Write a large ChatGPT export.

    As in a real one, most of its bytes are tool output and bookkeeping.
    """
    chance = random.Random(0)
    with file.open("w", encoding="utf-8") as export:
        number = 0
        while export.tell() < EXPORT_BYTES:
            mapping = {}
            for step in range(30):
                role, sentences = (("user", 1), ("tool", 90), ("assistant", 6))[step % 3]
                content = {
                    "content_type": "text",
                    "parts": [" ".join(chance.choices(texts, k=sentences))],
                }
                message = {
                    "author": {"role": role},
                    "create_time": 1.7e9 + number,
                    "content": content,
                }
                mapping[str(step)] = {"parent": str(step - 1), "message": message}
            conversation = {"id": f"chat-{number}", "mapping": mapping, "current_node": "29"}
            export.write(("," if number else "[") + json.dumps(conversation))
            number += 1
        export.write("]")


def measure_export(folders: list[Path]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "conversations.json"
        write_export(file, [row["text"] for row in rows_of(folders)])
        start = time.perf_counter()
        command = [BRAIN, "import", str(file), "--no-wait", "--json"]
        with subprocess.Popen(
            command, env=environment(Path(folder) / "home"), stdout=subprocess.PIPE
        ) as process:
            assert process.stdout
            reply = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        return {
            "file_mb": file.stat().st_size // 10**6,
            "turns": reply["imported"],
            "seconds": round(time.perf_counter() - start),
            "peak_mb": usage.ru_maxrss // 1024,
        }
