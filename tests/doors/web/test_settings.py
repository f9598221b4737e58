"""Settings, tokens and users, in a browser."""

import json
import os
import re
import shutil
import subprocess
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from openbrain.core import routines
from openbrain.doors.web.pages.settings import TABS, WORK
from support.browser import click, says
from support.oauth_app import App

pytestmark = pytest.mark.slow

PASSWORD, OTHER = "correct horse", "battery staple"


@pytest.fixture
def ana(site):
    site.brain.user_create("ana")
    site.brain.user_password("ana", password=PASSWORD)


def sign_in(page, name, password):
    page.goto("/sign-in")
    page.get_by_label("Name or email").fill(name)
    page.get_by_label("Password").fill(password)
    click(page, "Sign in")


def signed_in_as(page, name):
    expect(page.locator(".who")).to_contain_text(name)


def forget_refusals(page):
    """A browser logs each answer of 400 or more, and here they are meant."""
    page.errors[:] = [each for each in page.errors if "status of" not in each]


def shown(page, label):
    line = page.get_by_role("group", name=label, exact=True).locator("pre")
    expect(line).to_be_visible()
    return line.inner_text()


def row(page, text):
    return page.locator("#listed li").filter(has_text=text)


def make_token(page, name, whose=None):
    page.get_by_label("Name", exact=True).fill(name)
    if whose:
        page.get_by_label("Whose memories").select_option(label=whose)
    click(page, "Make the token")


def choose_password(page, password, again=None):
    page.get_by_label("Password").fill(password)
    page.get_by_label("The same again").fill(again or password)
    click(page, "Save and sign in")


def end_the_session(clock):
    clock.advance(days=31)


def test_kinds_upkeep_and_a_backup(page, site):
    page.goto("/settings?tab=kinds")
    page.get_by_label("New kind").fill("recipe")
    click(page, "Add the kind")
    says(page, "Kind added")
    page.get_by_label("recipe").fill("#112233")
    says(page, "Colour saved")
    assert site.brain.call("counts", {}).colours["recipe"] == "#112233"

    page.get_by_role("link", name="Upkeep").click()
    assert set(WORK) == {"embed", *routines.FOLLOW_UPS, *routines.ROUTINES}
    expect(page.locator("main")).to_contain_text("Refreshing wiki pages")
    page.get_by_text("Check for problems").click()
    expect(page.get_by_text("Check for problems")).to_have_count(0)
    with page.expect_download() as started:
        page.get_by_text("Download a backup").click()
    assert site.brain.verify(started.value.path()).failure() is None
    click(page, "Sign out")
    expect(page).to_have_url(f"{site.url}/sign-in")


def test_a_token_is_somebodys_expires_and_ends_with_them(page, site, clock):
    site.brain.user_create("bo", role="readonly")
    page.goto("/settings#connect")
    make_token(page, "unasked")
    make_token(page, "phone", "bo\N{RIGHT SINGLE QUOTATION MARK}s")
    token = shown(page, "Token")
    who = site.post(token, "whoami").json()
    assert (who["user"], who["namespace"], who["rights"]) == ("bo", "bo", ["read"])
    (made,) = site.brain.token_list().tokens
    assert timedelta(days=89) < made.expires_at - clock.now < timedelta(days=92)
    expect(row(page, "phone")).to_contain_text("Token of bo")

    make_token(page, "phone", "Mine")
    says(page, "is called 'phone' already")
    assert token not in page.content()
    forget_refusals(page)

    page.get_by_label("Whose memories").select_option("apart")
    page.get_by_label("Namespace: a separate").fill("work")
    page.get_by_label("Expires").select_option(label="Never")
    make_token(page, "robot")
    robot = shown(page, "Token")
    assert site.post(robot, "whoami").json()["namespace"] == "work"
    expect(row(page, "robot")).to_contain_text("Never expires")
    row(page, "robot").get_by_role("button", name="Revoke").click()
    says(page, "Revoked")

    page.get_by_role("link", name="Users").click()
    row(page, "bo").get_by_role("button", name="Remove").click()
    says(page, "Removed bo")
    assert [site.post(each, "status").status_code for each in (token, robot)] == [401, 401]


def test_every_live_token_is_listed(page, site):
    for number in range(105):
        site.token(f"token-{number}")
    site.brain.token_revoke("token-0")
    page.goto("/settings")
    expect(page.locator("#listed li")).to_have_count(104)
    expect(page.locator("#listed li").first).to_contain_text("token-104")


@pytest.mark.parametrize("has_clipboard", [True, False])
def test_copy_works_with_and_without_the_clipboard_api(page, has_clipboard):
    page.goto("/settings")
    if not has_clipboard:
        page.evaluate("delete Navigator.prototype.clipboard")
    make_token(page, "laptop", "Mine")
    token = shown(page, "Token")
    page.get_by_role("group", name="Token", exact=True).get_by_role("button").click()
    says(page, "Copied")
    page.get_by_label("Name", exact=True).press("ControlOrMeta+v")
    expect(page.get_by_label("Name", exact=True)).to_have_value(token)
    click(page, "Done")
    assert token not in page.content()


@pytest.mark.parametrize(
    ("label", "check", "expected"),
    [
        ("Claude Code", "claude mcp list", "Connected"),
        ("Codex", "codex mcp get openbrain", "bearer_token_env_var: OPENBRAIN_TOKEN"),
    ],
)
def test_the_lines_connect_the_real_clients(page, site, tmp_path, label, check, expected):
    if not shutil.which(program := check.split()[0]):
        pytest.skip(f"install {program} to test its lines")
    page.goto("/settings")
    make_token(page, "laptop", "Mine")
    (home := tmp_path / "scratch").mkdir()
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    done = subprocess.run(
        ["sh", "-ec", f"{shown(page, label)}\n{check}"],
        env={"HOME": str(home), "PATH": os.environ["PATH"]} | quiet,
        cwd=home,
        capture_output=True,
        text=True,
    )
    assert (expected in done.stdout, f"{site.url}/mcp" in done.stdout) == (True, True), done
    assert json.loads(shown(page, "Other assistants"))["mcpServers"]["openbrain"]["headers"] == {
        "Authorization": f"Bearer {shown(page, 'Token')}"
    }


def test_an_invited_user_chooses_a_password_and_connects_an_assistant(page, site):
    site.token("owners")
    page.goto("/settings?tab=users")
    page.get_by_label("Name", exact=True).fill("Ana")
    click(page, "Invite")
    link = shown(page, "Link")
    expect(row(page, "ana")).to_contain_text("No password yet")

    page.goto(link)
    choose_password(page, PASSWORD, OTHER)
    expect(page.get_by_role("alert")).to_contain_text("differ")
    choose_password(page, PASSWORD)
    signed_in_as(page, "ana")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("wrong, old or used")
    forget_refusals(page)

    page.goto("/settings?tab=users")
    expect(page.get_by_role("link", name="Users")).to_have_count(0)
    expect(page.get_by_label("May").locator("option")).to_have_text(
        ["Read and write", "Only read", "Only add, never read"]
    )
    make_token(page, "laptop")
    token = shown(page, "Token")
    who = site.post(token, "whoami").json()
    assert (who["name"], who["namespace"], who["user"]) == ("ana-laptop", "ana", "ana")

    app = App(site)
    pair = app.redeem(app.authorize({"password": token})["code"])
    page.reload()
    expect(page.locator("#listed li")).to_have_count(2)
    click(page, "Disconnect")
    says(page, "Disconnected")
    assert (app.works(pair), site.post(token, "status").is_success) == (False, True)
    click(page, "Revoke")
    says(page, "Revoked")
    assert site.post(token, "status").status_code == 401


def test_a_reset_locks_out_at_once_and_its_link_lets_in(page, site, ana):
    token = site.token(user="ana")
    page.goto("/settings?tab=users")
    click(page, "Reset password")
    link = shown(page, "Link")
    assert [each.partition("?")[0] for each in page.dialogs] == [
        "confirm: Reset the password of ana"
    ]
    assert site.post(token, "status").status_code == 401
    sign_in(page, "ana", PASSWORD)
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.goto(link)
    choose_password(page, OTHER)
    signed_in_as(page, "ana")
    forget_refusals(page)


@pytest.mark.parametrize("role", ["agent", "admin"])
def test_changing_a_password_needs_the_present_one_and_keeps_the_session(page, site, role):
    site.brain.user_create("ana", role=role)
    site.brain.user_password("ana", password=PASSWORD)
    token = site.token(user="ana")
    sign_in(page, "ana", PASSWORD)
    signed_in_as(page, "ana")
    page.goto("/settings?tab=account")
    for present, said in (("mistaken", "present password is wrong"), (PASSWORD, "is changed")):
        assert site.post(token, "status").is_success
        page.get_by_label("Present password").fill(present)
        page.get_by_label("New password").fill(OTHER)
        page.get_by_label("The same again").fill(OTHER)
        click(page, "Change the password")
        says(page, said)
    signed_in_as(page, "ana")
    assert site.post(token, "status").status_code == 401
    assert site.http.post("/sign-in", data={"name": "ana", "password": OTHER}).status_code == 303
    forget_refusals(page)


def test_consent_stays_read_only_after_a_wrong_password(page, site, ana):
    app = App(site, f"{site.url}/health")
    page.goto(app.link())
    page.get_by_label("Name or email").fill("ana")
    page.get_by_label("Let it only read").check()
    page.get_by_label("Password").fill("mistaken")
    click(page, "Allow")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    page.get_by_label("Password").fill(PASSWORD)
    click(page, "Allow")
    expect(page).to_have_url(re.compile("code="))
    pair = app.redeem(dict(parse_qsl(urlsplit(page.url).query))["code"])
    assert site.post(pair["access_token"], "whoami").json()["rights"] == ["read"]

    page.goto(app.link())
    click(page, "Deny")
    expect(page).to_have_url(re.compile("error=access_denied"))
    forget_refusals(page)


def test_an_ended_session_leads_to_the_sign_in_and_back(page, site, clock):
    token = site.token(role="admin")
    page.goto("/settings?tab=upkeep")
    end_the_session(clock)
    page.get_by_text("Download a backup").click()
    expect(page.get_by_role("alert")).to_contain_text("signed out")
    page.get_by_label("Password").fill(token)
    click(page, "Sign in")
    expect(page).to_have_url(f"{site.url}/settings?tab=upkeep")

    end_the_session(clock)
    click(page, "Sign out")
    expect(page).to_have_url(f"{site.url}/sign-in")
    page.goto("/export.jsonl")
    expect(page).to_have_url(f"{site.url}/sign-in?next=%2Fcapture")


def test_all_of_it_is_accessible_fits_a_phone_and_says_what_is_wrong(page, site, ana, axe):
    def check(text):
        expect(page.locator("main")).to_contain_text(text)
        page.evaluate(axe)
        for scheme, width in (("light", 1280), ("dark", 360)):
            page.evaluate("theme => document.documentElement.dataset.theme = theme", scheme)
            page.set_viewport_size({"width": width, "height": 800})
            found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            serious = [e for e in found if e["impact"] in ("serious", "critical")]
            assert [(page.url, e["id"], e["nodes"][0]["html"]) for e in serious] == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url

    site.brain.user_create("bo", email="<script>alert(1)</script>@example.com")
    for tab, (label, *_) in TABS.items():
        page.goto(f"/settings?tab={tab}&check=1")
        check(label)
    page.goto("/settings")
    make_token(page, "laptop", "Mine")
    check("The token for laptop")
    for address, text in (
        (site.brain.user_invite("bo").link, "Choose your password"),
        (App(site).link(), "to your memory?"),
        ("/nowhere", "no page at this address"),
        ("/consent?request=torn", "link is not valid"),
        ("/authorize?client_id=unknown", "link is not valid"),
    ):
        page.goto(address)
        check(text)
    forget_refusals(page)
