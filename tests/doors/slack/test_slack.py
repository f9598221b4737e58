"""Both of Slack's transports, against a local stand-in."""

import hmac
import json
import subprocess
import time

import pytest

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.doors.slack.events import as_markdown
from support.fake_slack import FakeSlack
from support.helpers import texts
from support.live_server import LiveServer

SECRET = "ghp_" + "a1B2" * 9


@pytest.fixture
def slack(no_models, configure):
    with FakeSlack() as fake:
        configure(
            f"[slack]\napi_url = '{fake.url}'\nsigning_secret = 's'\nbot_token = 'xoxb-1'\n"
            "[slack.channels]\nC1 = 'team'\nC2 = 'other'"
        )
        yield fake


def event(number, text, channel="C1", **more):
    said = {"type": "message", "channel": channel, "user": "U1", "text": text}
    return {
        "type": "event_callback",
        "authorizations": [{"user_id": "UBOT", "is_bot": True}],
        "event": said | {"ts": f"175000000{number}.000100"} | more,
    }


def edit(number, text, at):
    said = event(number, text, edited={"ts": f"17500001{at:02}.000000"})["event"]
    return event(9, "", subtype="message_changed", message=said)


def send(server, payload, secret=b"s", age=0):
    body, now = json.dumps(payload), str(int(time.time() - age))
    signature = hmac.new(secret, f"v0:{now}:{body}".encode(), "sha256").hexdigest()
    headers = {"x-slack-request-timestamp": now, "x-slack-signature": f"v0={signature}"}
    return server.http.post("/slack/events", content=body, headers=headers)


def team_of(brain):
    return brain.acting_as(principal=Principal("owner", "team"))


def test_events_are_stored_once_corrected_and_answered(slack, store, home, clock):
    decided = event(1, "We decided with <@U1> to use Postgres &amp; tell &lt;!channel&gt; #db")
    with LiveServer(home, clock) as server:
        challenge = {"type": "url_verification", "challenge": "c"}
        assert send(server, challenge).json() == {"challenge": "c"}
        assert send(server, decided, secret=b"wrong").status_code == 401
        assert send(server, decided, age=400).status_code == 401
        slack.throttled = 1
        asked = "<@UBOT> what about Postgres?"
        for payload in (
            *(decided, decided),
            event(2, "In another channel", "C9"),
            event(2, "From a bot", bot_id="B1"),
            event(2, "Ana joined", subtype="channel_join"),
            {"event": ["nonsense"]},
            *(event(3, asked), event(3, asked, type="app_mention")),
            event(4, asked, "C2"),
            *(edit(5, "Lunch is at two", at=2), event(5, "Lunch is at noon")),
            *(edit(5, "Lunch is at three", at=3), edit(5, "Lunch is at one", at=1)),
            event(6, f"The key is {SECRET}", thread_ts="1750000001.000100"),
        ):
            assert send(server, payload).status_code == 200
        saved, answer, nothing, lunch, last = (slack.posts.get(timeout=30) for _ in range(5))
        assert (saved["channel"], saved["thread_ts"]) == ("C1", "1750000001.000100")
        assert saved["text"].startswith("Saved as note")
        assert "Postgres &amp; tell &lt;!channel&gt;" in answer["text"]
        assert "Postgres" not in nothing["text"]
        assert (lunch["thread_ts"], last["thread_ts"]) == ("1750000005.000100", saved["thread_ts"])
        listed = team_of(server.brain).browse(oldest_first=True)
        assert texts(listed) == [
            "We decided with @Ana to use Postgres & tell <!channel> #db",
            "Lunch is at three",
            "The key is [masked GitHub token]",
        ]
        assert {(each.author, each.source) for each in listed.memories} == {("Ana", "slack")}
    assert slack.posts.empty()


def test_a_message_is_on_disk_when_acknowledged_and_survives_a_restart(slack, home, clock):
    slack.may_answer.clear()
    with LiveServer(home, clock) as server:
        for number in (1, 2):
            assert send(server, event(number, f"Number {number} has {SECRET}")).status_code == 200
        spooled = "".join(each.read_text() for each in home.glob("spool/slack/*"))
        assert ("Number 2" in spooled, SECRET in spooled) == (True, False)
        assert team_of(server.brain).status().memories == 0
        slack.may_answer.set()
    with LiveServer(home, clock) as server:
        assert len({slack.posts.get(timeout=30)["thread_ts"] for _ in range(2)}) == 2
        assert team_of(server.brain).status().memories == 2


@pytest.mark.slow
def test_socket_mode_acknowledges_reconnects_and_stops(slack, cli, home, monkeypatch):
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-wrong")
    assert "invalid_auth. Check SLACK_APP_TOKEN" in cli.run("slack").stderr
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-1")
    with subprocess.Popen([*cli.command, "slack", "--json"], stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline()) == {"listening": ["C1", "C2"]}
            for numbers in ([1], [1, 2]):
                socket = slack.sockets.get(timeout=30)
                for number in numbers:
                    envelope = {"type": "events_api", "envelope_id": f"e{number}"}
                    socket.send(json.dumps(envelope | {"payload": event(number, f"Say {number}")}))
                    assert slack.acks.get(timeout=30) == f"e{number}"
                assert slack.posts.get(timeout=30)["thread_ts"] == f"175000000{number}.000100"
                socket.send(json.dumps({"type": "disconnect"}))
        finally:
            process.terminate()
    with Brain.open(home) as brain:
        assert (process.returncode, texts(team_of(brain).browse())) == (0, ["Say 2", "Say 1"])


def test_slacks_markup_becomes_markdown():
    said = "<#C1|db> <!here> <https://a.example/docs|docs> <https://b.example|b.example> &amp;lt;"
    assert as_markdown(said) == "#db @here [docs](https://a.example/docs) b.example &lt;"


def test_an_absent_vault_a_hand_edit_and_a_purge_are_respected(slack, home, clock, vault):
    with LiveServer(home, clock) as server:
        team = team_of(server.brain)
        team.vault_attach(vault.root)
        away = vault.root.rename(vault.root.with_name("away"))
        send(server, event(1, "Retro is on Thursday"))
        send(server, event(2, "In another namespace", "C2"))
        assert slack.posts.get(timeout=30)["channel"] == "C2"
        away.rename(vault.root)
        send(server, event(3, "Bo earns 90000 a yaer"))
        assert [slack.posts.get(timeout=30)["text"][:5] for _ in range(2)] == ["Saved"] * 2

        team.purge("slack:C1:1750000003.000100", confirm=True)
        send(server, edit(3, "Bo earns 90000 a year", at=1))
        path = team.fetch("slack:C1:1750000001.000100").path
        vault[path] += "By hand\n"
        send(server, edit(1, "Retro is on Friday <@UBOT>", at=2))
        assert slack.posts.get(timeout=30)["text"].startswith("That did not work")
        assert texts(team.browse()) == ["Retro is on Thursday\nBy hand"]
