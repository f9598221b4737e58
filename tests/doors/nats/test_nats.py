"""`brain nats`, on a real nats-server."""

import asyncio
import json
from contextlib import ExitStack

import nats
import pytest

from openbrain import Brain
from openbrain.doors.http.dispatcher import REMOTE
from support.nats_bus import running

pytestmark = pytest.mark.anyio


@pytest.mark.slow
async def test_two_responders_answer_each_request_once_and_outlive_a_kill(bus_url, cli, home):
    with ExitStack() as stack:
        brain = stack.enter_context(Brain.open(home))
        victim, survivor = (stack.enter_context(running(*cli.command, "nats")) for _ in range(2))
        agent, reader, monitor = (
            brain.token_create(role, role=role, namespace=space).token
            for role, space in (("agent", "default"), ("readonly", "other"), ("monitor", "other"))
        )
        assert {each.stdout.readline() for each in (victim, survivor)} == {
            "Listening to openbrain.*.\n"
        }
        bus = await nats.connect(bus_url)

        async def ask(token, name, key="", patience=30, **arguments):
            headers = {"Authorization": f"Bearer {token}"} | (
                {"Idempotency-Key": key} if key else {}
            )
            reply = await bus.request(
                f"openbrain.{name}", json.dumps(arguments).encode(), patience, headers=headers
            )
            assert token not in str(reply.headers)
            return json.loads(reply.data)

        async def refusal(token, name, **arguments):
            return (await ask(token, name, **arguments)).get("error", {}).get("code")

        async def add_task(number):
            while True:
                try:
                    return await ask(agent, "task_create", str(number), 2, text=f"Task {number}")
                except TimeoutError:
                    continue

        saved = await ask(agent, "capture", text="We use Postgres")
        assert (await ask(agent, "search", query="postgres"))["results"][0]["id"] == saved["id"]
        assert await refusal("wrong", "status") == "not_signed_in"
        assert await refusal(reader, "capture", text="x") == "not_allowed"
        assert await refusal(reader, "fetch", id=saved["id"]) == "not_found"
        assert await refusal(agent, "export", path="out.jsonl") == "not_found"
        for name, operation in REMOTE.items():
            assert operation.right == "none" or await refusal(monitor, name) == "not_allowed"
        long = brain.capture("A long one. " * 2000)
        assert await refusal(agent, "fetch", id=long.id) == "too_large"

        writes = [asyncio.create_task(add_task(number)) for number in range(30)]
        await writes[0]
        victim.kill()
        await asyncio.gather(*writes)
        tasks = brain.task_list(limit=100).tasks
        assert sorted(each.text for each in tasks) == sorted(f"Task {n}" for n in range(30))
        await bus.close()
        survivor.terminate()
        assert survivor.wait(30) == 0


def test_a_bus_that_cannot_be_reached_is_named_without_its_password(no_models, cli, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_NATS_URL", "nats://ana:hunter2@127.0.0.1:notaport")
    said = cli.run("nats").stderr
    assert ("Cannot connect to nats://127.0.0.1" in said, "hunter2" in said) == (True, False)
