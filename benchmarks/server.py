"""A `brain mcp` process behind a bare client, so that timings hold no client library's overhead."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

BRAIN = str(Path(sys.executable).with_name("brain"))


def forget_own_settings() -> None:
    """Unset our environment variables, as a benchmark must not write to the user's own database."""
    for name in [n for n in os.environ if n.startswith("OPENBRAIN_") and n != "OPENBRAIN_MODELS"]:
        del os.environ[name]


def environment(home: Path) -> dict[str, str]:
    return os.environ | {"OPENBRAIN_HOME": str(home)}


class Server:
    """A running `brain mcp`. Once constructed, it has finished the handshake."""

    def __init__(self, home: Path, program: str = BRAIN) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [program, "mcp"], stdin=pipe, stdout=pipe, env=environment(home)
        )
        self.pid = self._process.pid
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        hello = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=hello)
        self._write(method="notifications/initialized")

    def ask(self, method: str, **params: Any) -> Any:
        self._write(id=1, method=method, params=params)
        return json.loads(self._output.readline())["result"]

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self.ask("tools/call", name=tool, arguments=arguments)
        if result["isError"] or result["structuredContent"].get("degraded"):
            raise RuntimeError(result["content"][0]["text"])
        return result["structuredContent"]

    def resident_mb(self) -> float:
        kibibytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._process.pid)])
        return int(kibibytes) * 1024 / 1e6

    def peak_mb(self) -> float:
        """The peak resident size, or the present one where the system does not keep the peak."""
        status = Path(f"/proc/{self._process.pid}/status")
        peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        return int(peak[1]) * 1024 / 1e6 if peak else self.resident_mb()

    def _write(self, **message: Any) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()
