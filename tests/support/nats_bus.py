"""A real nats-server."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest


@contextmanager
def running(*command):
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def bus_url(no_models, tmp_path, monkeypatch):
    if not (program := shutil.which("nats-server")):
        pytest.skip("install nats-server to test NATS")
    (config := tmp_path / "nats.conf").write_text("listen: 127.0.0.1:-1\nmax_payload: 20000")
    with running(program, "-c", config) as server:
        line = next(each for each in server.stdout if "client connections" in each)
        monkeypatch.setenv(
            "OPENBRAIN_NATS_URL", url := f"nats://{re.search(r'127[0-9.:]+', line)[0]}"
        )
        yield url
