"""The whole OAuth flow, with the SDK's own client, and each way in which it must fail."""

import json
import shutil
import sqlite3
from contextlib import closing

import httpx2
import mcp
import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.features.access import oauth_grants
from openbrain.store import credentials
from support.helpers import call, on_sqlite, texts
from support.oauth_app import ANA, CALLBACK, App, in_browser
from support.places import ROOT


@pytest.fixture
def server(server):
    server.brain.user_create("ana", email=ANA["name"], role="admin")
    server.brain.user_password("ana", password=ANA["password"])
    return server


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.mark.anyio
async def test_the_sdks_client_connects_refreshes_and_is_revoked(server):
    storage, answers = Storage(), []

    async def open_browser(url):
        page, answer = in_browser(server, url, ANA)
        assert "&lt;b&gt;Chat" in page
        answers.append(answer)

    async def callback():
        return AuthorizationCodeResult(**answers[-1])

    metadata = OAuthClientMetadata(client_name="<b>Chat", redirect_uris=[CALLBACK])
    auth = OAuthClientProvider(f"{server.url}/mcp", metadata, storage, open_browser, callback)
    async with (
        httpx2.AsyncClient(auth=auth) as http,
        mcp.Client(streamable_http_client(f"{server.url}/mcp", http_client=http)) as client,
    ):
        assert (await call(client, "capture", text="From a chat"))["source"] == "b-chat"
        first = storage.tokens
        auth.context.token_expiry_time = 1
        who = await call(client, "whoami")
    assert (who["namespace"], who["rights"], who["is_person"]) == (
        "ana",
        ["capture", "read", "write"],
        False,
    )
    (stint,) = server.brain.acting_as(principal=Principal("ana", "ana")).activity().activity
    assert stint.session.startswith("mcp-")
    assert (len(answers), storage.tokens.refresh_token != first.refresh_token) == (1, True)

    own = {"client_id": storage.client.client_id, "client_secret": storage.client.client_secret}
    assert server.http.post(
        "/revoke", data=own | {"token": storage.tokens.refresh_token}
    ).is_success
    assert server.post(storage.tokens.access_token, "status").status_code == 401


def test_the_reuse_of_a_code_or_the_late_reuse_of_a_refresh_token_ends_the_grant(server, clock):
    app = App(server)
    code = app.authorize()["code"]
    assert (
        app.redeem(code, "w" * 50)["error"] == App(server).redeem(code)["error"] == "invalid_grant"
    )
    assert server.post(code, "status").status_code == 401
    tokens = app.redeem(code)
    assert app.works(tokens)
    assert (app.redeem(code)["error"], app.works(tokens)) == ("invalid_grant", False)

    first = app.redeem(app.authorize()["code"])
    clock.advance(hours=2)
    second = app.refresh(first)
    assert (app.works(first), app.works(second)) == (False, True)
    clock.advance(minutes=3)
    assert (app.refresh(first)["error"], app.works(second)) == ("invalid_grant", False)

    late = app.authorize()["code"]
    clock.advance(minutes=6)
    assert app.redeem(late)["error"] == "invalid_grant"


@on_sqlite
def test_consent_can_be_refused_narrowed_or_given_with_a_token(server):
    app = App(server)
    assert app.authorize({"answer": "deny"}) == {"error": "access_denied", "state": "s"}
    assert app.authorize(ANA | {"password": "wrong"}) == {}
    assert app.authorize(resource="https://other.example/mcp")["error"] == "invalid_target"
    tokens = app.redeem(
        app.authorize({"password": server.token("phone"), "read_only": "on"})["code"]
    )
    assert server.post(tokens["access_token"], "capture", text="x").status_code == 403
    assert [each.kind for each in server.brain.token_list().tokens] == ["token", "app"]
    server.brain.token_revoke("phone")
    assert not app.works(tokens)
    for uri in ("javascript:alert(1)", "http://app.example/callback"):
        assert server.http.post("/register", json={"redirect_uris": [uri]}).status_code == 400


def test_an_app_that_may_only_read_never_writes(server):
    form = {"password": server.token(role="capture-only"), "read_only": "on"}
    page = server.http.get(App(server).link()).headers["location"]
    refused = server.http.post(page, data=form)
    assert (refused.status_code, "You may not read" in refused.text) == (403, True)


def test_an_app_ends_with_the_user_whose_token_connected_it(server):
    app = App(server)
    tokens = app.redeem(app.authorize({"password": server.token("phone", user="ana")})["code"])
    assert app.works(tokens)
    server.brain.user_remove("ana")
    assert not app.works(tokens)
    assert server.brain.trail().trail[0].targets == ["ana"]


def test_two_callers_that_refresh_one_token_a_minute_apart_both_go_on_working(server, clock):
    app = App(server)
    shared = app.redeem(app.authorize()["code"])
    one = app.refresh(shared)
    clock.advance(seconds=76)
    other = app.refresh(shared)
    assert (app.works(one), app.works(other)) == (True, True)
    (listed,) = server.brain.token_list().tokens

    clock.advance(hours=2)
    one_again, other_again = app.refresh(one), app.refresh(other)
    assert (app.works(one_again), app.works(other_again)) == (True, True)
    server.brain.token_revoke(listed.id)
    assert {app.refresh(e)["error"] for e in (one, other_again)} == {"invalid_grant"}


@on_sqlite
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::1]"])
def test_an_app_on_the_users_machine_may_listen_on_any_port(server, host):
    app, elsewhere = App(server, f"http://{host}:33418/back"), f"http://{host}:51234/back"
    code = app.authorize(redirect_uri=elsewhere)["code"]
    assert app.works(app.redeem(code, redirect_uri=elsewhere))
    for registered, asked in (
        (app, f"http://{host}:51234/other"),
        (app, "http://app.example:33418/back"),
        (App(server), "https://app.example:8443/callback"),
    ):
        query = {"client_id": registered.id, "response_type": "code", "code_challenge": "c"}
        assert server.http.get("/authorize", params=query | {"redirect_uri": asked}).is_client_error


@pytest.mark.parametrize("method", ["client_secret_post", "client_secret_basic"])
def test_an_apps_secret_is_stored_as_a_hash_that_opens_nothing(server, method):
    app = App(server, method=method)
    with server.brain.runtime.database.reading() as connection:
        stored = credentials.client(connection, app.id)
    assert app.secret not in str(stored)

    def redeem(secret):
        sent = {"client_secret": secret} if "post" in method else {"auth": (app.id, secret)}
        return app.redeem(app.authorize()["code"], **sent)

    for wrong in ("", "wrong", stored[credentials.SECRET_DIGEST]):
        assert redeem(wrong)["error"] == "invalid_client"
    assert app.works(redeem(app.secret))


def test_a_released_store_loses_its_apps_plain_secrets_and_not_its_apps(home, no_models):
    home.mkdir()
    shutil.copy(ROOT / "tests/released/0002/brain.db", home)
    with closing(sqlite3.connect(home / "brain.db")) as database, database:
        plain = json.dumps({"client_id": "chat", "client_secret": "s3cret"})
        database.execute("INSERT INTO oauth_clients VALUES ('chat', ?, 1, 0)", [plain])
    with Brain.open(home) as brain:
        assert "s3cret" not in str(oauth_grants.registration(brain.runtime, "chat"))
        known = oauth_grants.registration(brain.runtime, "chat", "s3cret")
        assert known["client_secret"] == "s3cret"


async def capture_over_mcp(server, token, *texts, mode):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {token}"}) as http,
        mcp.Client(
            streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode
        ) as client,
    ):
        for text in texts:
            await call(client, "capture", text=text)


def sessions(brain):
    return {e.session: sorted(m.title for m in e.latest) for e in brain.activity().activity}


@pytest.mark.anyio
async def test_each_connection_of_a_remote_client_is_a_session_to_undo(server):
    token = server.token()
    await capture_over_mcp(server, token, "Kiln", "Clay", mode="legacy")
    await capture_over_mcp(server, token, "Glaze", mode="legacy")
    (_, last), (session, first) = sessions(server.brain).items()
    assert (first, last) == (["Clay", "Kiln"], ["Glaze"])
    server.brain.undo(session=session)
    assert texts(server.brain.browse()) == ["Glaze"]


@pytest.mark.anyio
@pytest.mark.parametrize("client", ["a hosted chat", "one with no handshake"])
async def test_where_connections_tell_nothing_a_pause_ends_a_session(server, clock, client):
    app, mode = App(server), "legacy" if "chat" in client else "auto"
    token, other = server.token(), server.token("other")
    if "chat" in client:
        token = app.redeem(app.authorize({"password": token})["code"])["access_token"]
    for text, minutes in (("Kiln", 12), ("Clay", 12), ("Wheel", 31), ("Glaze", 0)):
        await capture_over_mcp(server, token, text, mode=mode)
        clock.advance(minutes=minutes)
    await capture_over_mcp(server, other, "Slip", mode="auto")
    assert list(sessions(server.brain).values()) == [["Slip"], ["Glaze"], ["Clay", "Kiln", "Wheel"]]
