"""What a hook costs beside a bare interpreter, and how much memory a large export takes."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from server import BRAIN, environment
from speed import rows_of, seconds

ROUNDS = 40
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
        return {
            "bare_ms": round(1000 * median(bare for _, bare in pairs), 1),
            "recording_ratio": round(median(own / bare for own, bare in pairs), 2),
            "session_start_s": round(median(hook("SessionStart") for _ in range(5)), 2),
        }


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
