"""The Python and the TypeScript client, through the same calls against a real server."""

import json
import random
import re
import runpy
import shutil
import stat
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from starlette.responses import Response

from openbrain import Brain, BrainError
from openbrain.base import masking, spool
from openbrain.base.errors import ServerAwayError
from openbrain.core import contract
from openbrain.doors.http import dispatcher, rest
from openbrain.features.admin.contract import own_shapes
from support import secrets
from support.live_server import LiveServer
from support.places import ROOT

PACKAGE = ROOT / "clients" / "typescript"
TSC = PACKAGE / "node_modules" / ".bin" / "tsc"
CALLS = json.loads((ROOT / "tests" / "contract" / "calls.json").read_text())
RECORDED_AT = datetime(2030, 1, 15, 12, tzinfo=UTC)
SECRET = "ghp_" + "a1B2" * 9


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def skip_without_node():
    if not (shutil.which("node") and TSC.exists()):
        pytest.skip("install Node 20 or later, and run `npm ci --prefix clients/typescript`")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """A user's folder, with the package built and installed in it."""
    skip_without_node()
    folder = tmp_path_factory.mktemp("app")
    installed = folder / "node_modules" / "openbrain-client"
    run(TSC, "--outDir", installed / "dist", cwd=PACKAGE)
    shutil.copy(PACKAGE / "package.json", installed)
    shutil.copytree(PACKAGE / "test", folder, dirs_exist_ok=True)
    return folder


@pytest.fixture(scope="module")
def node(app):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(["node", "driver.mjs"], cwd=app, **pipes) as process:

        def call(name, /, **arguments):
            print(json.dumps([name, arguments]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


@pytest.fixture
def server(no_models, tmp_path):
    with LiveServer(tmp_path / "server-home", lambda: RECORDED_AT) as running:
        yield running


@pytest.fixture
def token(server):
    return server.token("client", source="api")  # As in the recording.


@pytest.fixture
def python(server, token):
    with Brain.connect(server.url, token) as brain:

        def call(name, /, **arguments):
            try:
                return brain.call(name, arguments).model_dump(mode="json")
            except BrainError as error:
                return {"error": {"code": error.code, "message": str(error)}}

        yield call


@pytest.fixture
def typescript(node, server, token, home):
    node("connect", url=server.url, token=token, home=str(home))
    return node


@pytest.fixture(params=["python", "typescript"])
def client(request):
    return request.getfixturevalue(request.param)


def without_ids(reply):
    return json.loads(re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}", "ID", json.dumps(reply)))


def stored(server):
    return server.brain.browse(oldest_first=True, include_superseded=True).memories


def test_the_generated_files_are_up_to_date(monkeypatch):
    skip_without_node()
    monkeypatch.syspath_prepend(ROOT / "scripts")
    script = runpy.run_path(str(ROOT / "scripts" / "write_types.py"))
    found = {each: each.read_text("utf-8") for each in script["FOLDER"].iterdir()}
    is_current = found == script["files"]()  # A diff of these would take pytest long.
    assert is_current, "run scripts/generate.py"


def test_the_recorded_calls_get_the_recorded_replies(client):
    for each in CALLS:
        assert without_ids(client(each["operation"], **each["arguments"])) == each["reply"]


@pytest.mark.slow
def test_the_recorded_writes_outlast_a_lost_reply_and_an_outage(client, server, home, monkeypatch):
    # A task has no duplicate check, so only its key can keep it from being made twice.
    with monkeypatch.context() as broken:
        broken.setattr(
            rest, "Response", lambda *_, **__: Response(headers={"content-length": "99"})
        )
        assert client("task_create", text="Carried out")["spooled"]
    assert len(stored(server)) == 1
    server.stop()
    began, expected = datetime.now(UTC).replace(microsecond=0), ["Carried out"]
    for each in CALLS:
        reply = client(each["operation"], **each["arguments"])
        if dispatcher.REMOTE[each["operation"]].may_spool:
            assert (reply["spooled"], reply["id"]) == (True, None)
            expected.append(each["arguments"].get("text") or each["arguments"]["summary"])
        else:
            assert reply["error"]["code"] in ("away", "invalid_input")
    assert client("update", id="no such memory", text="x")["spooled"]
    assert client("capture", text=f"Use {SECRET}", metadata={"password": "hunter2222"})["spooled"]
    assert client("capture", txt="A mistake")["error"]["code"] == "invalid_input"
    assert client("undo")["error"]["code"] == "away"
    ended, files = datetime.now(UTC), list(home.rglob("*.json"))
    assert len(files) == len(expected) + 2
    assert {stat.S_IMODE(each.stat().st_mode) for each in files} == {0o600}
    assert not re.search(f"{SECRET}|hunter2|obr_", "".join(each.read_text() for each in files))

    server.start()
    notices = client("whoami")["notices"]
    while list(home.rglob("*.json")):  # A call spends only so long on the spool.
        notices += client("whoami")["notices"]
    assert "A spooled update was refused" in " ".join(notices)
    memories = sorted(stored(server), key=lambda each: each.number)
    expected.append("Use [masked GitHub token]")
    assert all(text in each.text for text, each in zip(expected, memories, strict=True))
    assert all(began <= each.created_at <= ended for each in memories[1:])
    assert memories[1].status == "superseded"
    assert "1 spooled write will not be sent" in client("status")["notices"][-1]


def test_a_stuck_spool_holds_back_writes_but_not_reads(client, server, monkeypatch):
    call = dispatcher.Dispatcher.call

    def cannot_capture(self, caller, name, arguments):
        if name == "capture":
            raise ServerAwayError("Not now.")
        return call(self, caller, name, arguments)

    with monkeypatch.context() as stuck:
        stuck.setattr(dispatcher.Dispatcher, "call", cannot_capture)
        assert client("capture", text="First")["spooled"]
        assert client("task_create", text="Second")["spooled"]
        assert client("browse")["memories"] == []
    assert client("capture", text="Third")["number"] == 3


def test_the_clients_share_one_spool(python, typescript, server, token, home):
    server.stop()
    for number, each in enumerate([typescript, python, typescript, python, typescript]):
        each("task_create", text=f"Task {number}")
    spool.erase(str(home), ["Task 2"])
    shared = spool.Spool(str(home), server.url, token)
    Path(shared.folder, "0-damaged.json").write_text("{")
    stuck = typescript("flush")
    assert (stuck["sent"], stuck["waiting"], stuck["refused"]) == (0, 4, 1)
    server.start()
    typescript("together", calls=[["flush", {}], ["browse", {}], ["flush", {}]])
    numbered = {each.number: each.text for each in stored(server)}
    assert numbered == {1: "Task 0", 2: "Task 1", 3: "Task 3", 4: "Task 4"}

    Path(shared.refused()[0]).write_text('{"operation": "capture", "arguments": {"text": "Mine"}}')
    assert typescript("flush", retryRefused=True)["sent"] == 1
    typescript("connect", url=server.url, token="revoked", home=str(home))
    server.stop()
    typescript("capture", text="Of another token")
    server.start()
    assert typescript("capture", text="More")["error"]["code"] == "not_signed_in"
    assert (len(shared.waiting()), len(shared.of_other_tokens())) == (0, 1)


def test_a_mismatch_says_what_differs(typescript, monkeypatch):
    assert typescript("shapes") == own_shapes()
    assert typescript("differences") == []
    monkeypatch.delitem(dispatcher.REMOTE, "ask")
    monkeypatch.delitem(own_shapes(), "ask")
    lacking = typescript("ask", question="Anything?")["error"]
    assert (lacking["code"], "no operation ask." in lacking["message"]) == ("incompatible", True)
    monkeypatch.setattr(contract, "VERSION", "2")
    assert typescript("capture", text="Not spooled")["error"] == lacking


def test_a_reply_of_another_shape_is_noticed(typescript, monkeypatch):
    monkeypatch.setattr(rest, "Response", lambda *_, **__: Response('{"notices": []}'))
    assert re.search("has no result .*memories", typescript("status")["notices"][0])
    monkeypatch.setattr(rest, "Response", lambda *_, **__: Response("Sign in to this Wi-Fi"))
    assert typescript("capture", text="Not delivered")["spooled"]


def test_a_call_that_cannot_work_is_refused_and_not_spooled(typescript, server, token, home):
    server.stop()
    for arguments in ({"text": 1}, {"text": "x", "tags": "one"}, {"text": "x" * 2**20}):
        assert typescript("capture", **arguments)["error"]["code"] == "invalid_input"
    for url, given in (("brain.example", token), (server.url, None), (server.url, "a\nb")):
        assert typescript("connect", url=url, token=given)["error"]["code"] == "settings"
    home.write_text("A file, where a folder is wanted")
    assert "Nothing was saved" in typescript("capture", text="x")["error"]["message"]
    server.start()
    assert typescript("status")["memories"] == 0


def test_both_clients_mask_alike(node):
    texts = [text for text, _ in secrets.WITH_SECRETS]
    texts += secrets.ORDINARY
    commands = secrets.COMMAND_LINES
    texts += [each.format("S3cr3tPass99") for each in commands]
    texts.append(f"https://hooks.slack.com/services/{secrets.RANDOM} glpat-{'a1' * 10}")
    chance = random.Random(1)
    for one, other in [chance.sample(texts, 2) for _ in range(2000)]:
        cut, joint = chance.randrange(len(one)), chance.choice(["", " ", "\n", "\xa0", "😀", "="])
        texts.append(chance.choice([one[:cut], one.upper(), one]) + joint + other[cut // 4 :])
    value = [*texts, dict.fromkeys(("API_KEY", "my_key", "Token", SECRET), "c0rrect-horse")]
    masker = masking.Masker()
    assert node("mask", value=value) == masker.value(value)
    assert set(masker.found) == set(masking._PATTERNS), "add a text for the new pattern"


def test_the_manual_s_example_runs_and_wrong_calls_do_not_compile(app, server, token, monkeypatch):
    (example,) = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/typescript.md").read_text(), re.S)
    (app / "example.mts").write_text(example)
    types = ("--types", "node", "--typeRoots", PACKAGE / "node_modules" / "@types")
    options = ("--strict", "--skipLibCheck", "--module", "nodenext", "--lib", "es2023", *types)
    run(TSC, *options, "example.mts", "calls.mts", cwd=app)
    monkeypatch.setenv("OPENBRAIN_URL", server.url)
    monkeypatch.setenv("OPENBRAIN_TOKEN", token)
    saved, found, missing = run("node", "example.mjs", cwd=app).splitlines()
    assert (saved, found) == ("Saved as number 1", "We chose Postgres for orders")
    assert ("no such task" in missing, stored(server)[0].project) == (True, "shop")
