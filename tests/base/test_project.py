import subprocess

import pytest

from openbrain.base.project import detect_project


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "my-shop")
    git(tmp_path / "my-shop", "commit", "--allow-empty", "-m", "Start")
    return tmp_path / "my-shop"


def test_every_worktree_and_subfolder_has_the_name_of_the_repository(repository, tmp_path):
    git(repository, "worktree", "add", "../elsewhere")
    (repository / "src").mkdir()
    assert detect_project(repository / "src") == detect_project(tmp_path / "elsewhere") == "my-shop"
    assert detect_project(tmp_path) is None


@pytest.mark.parametrize(
    "url",
    [
        "git@example.invalid:Acme/Shop.git",
        "https://me:token@example.invalid/acme/shop/",
        "ssh://git@example.invalid:22/acme/shop.git",
    ],
)
def test_a_remote_names_the_project(repository, url):
    git(repository, "remote", "add", "fork", "https://example.invalid/me/fork")
    git(repository, "remote", "add", "origin", url)
    assert detect_project(repository) == "acme/shop"


def test_the_cli_uses_it_unless_a_setting_names_another(repository, cli, monkeypatch):
    assert cli("capture", "In the repository", cwd=repository)["project"] == "my-shop"
    monkeypatch.setenv("OPENBRAIN_PROJECT", "chosen")
    assert cli("capture", "By setting", cwd=repository)["project"] == "chosen"
