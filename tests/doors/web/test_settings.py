"""Settings, tokens and users, in a browser."""

import pytest
from playwright.sync_api import expect

from support.browser import click, says

pytestmark = pytest.mark.slow


def test_settings_make_kinds_tokens_and_backups(page, site):
    page.goto("/settings")
    page.get_by_label("New kind").fill("recipe")
    click(page, "Add the kind")
    says(page, "Kind added")
    page.get_by_label("recipe").fill("#112233")
    says(page, "Colour saved")
    assert site.brain.call("counts", {}).colours["recipe"] == "#112233"

    page.get_by_label("New token", exact=True).fill("laptop")
    click(page, "Make the token")
    expect(page.locator(".secret")).not_to_be_empty()
    token = page.locator(".secret").inner_text()
    assert site.post(token, "status").is_success
    page.get_by_text("Run the doctor").click()
    click(page, "Revoke")
    says(page, "Revoked")
    assert site.post(token, "status").status_code == 401

    with page.expect_download() as started:
        page.get_by_text("Download a backup").click()
    assert site.brain.verify(started.value.path()).failure() is None
    click(page, "Sign out")
    expect(page).to_have_url(f"{site.url}/sign-in")
