import subprocess

import pytest

from openbrain.base.project import detect_project, former_names, is_listed, name_from_url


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


@pytest.mark.parametrize(
    ("name", "urls"),
    {
        "acme/my shop/backend": [
            "https://acme@dev.azure.com/acme/My%20Shop/_git/backend",
            "https://dev.azure.com/acme/My%20Shop/_git/_optimized/backend/",
            "git@ssh.dev.azure.com:v3/acme/My%20Shop/backend",
            "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/backend",
            "acme@vs-ssh.visualstudio.com:v3/acme/My%20Shop/backend",
        ],
        "acme/shop/shop": [
            "https://dev.azure.com/acme/_git/Shop",
            "git@ssh.dev.azure.com:v3/acme/Shop/Shop",
            "git@my-alias:v3/acme/Shop/Shop",
        ],
        "tfs/acme/shop/backend": [
            "https://example.invalid/tfs/Acme/Shop/_git/backend",
            "ssh://example.invalid:22/tfs/Acme/Shop/_git/backend",
        ],
        "acme/services/api": [
            "git@gitlab.example.org:acme/services/api.git",
            "ssh://git@gitlab.example.org:2222/acme/services/api.git",
            "https://gitlab.example.org/acme/services/api",
            "https://example.org/gitlab/acme/services/api.git",
        ],
        "acme/shop": [
            "https://bitbucket.example.org/bitbucket/scm/ACME/shop.git",
            "ssh://git@bitbucket.example.org:7999/acme/shop.git",
            "me@nas:/srv/git/acme/shop.git",
            "ssh://me@nas/srv/git/acme/shop.git",
            "git@github.com:/acme/shop.git",
        ],
        "acme/shop/café": ["https://dev.azure.com/acme/Shop/_git/Caf%C3%A9"],
        "defaultcollection/shop/api": ["https://tfs.example.org/DefaultCollection/Shop/_git/api"],
        "acme/scm/tools/api": [
            "git@gitlab.example.org:acme/scm/tools/api.git",
            "https://gitlab.example.org/acme/scm/tools/api.git",
        ],
        "home/tools/api": [
            "ssh://git@gitlab.example.org:2222/home/tools/api.git",
            "https://gitlab.example.org/home/tools/api.git",
        ],
        "platform/build": [
            "https://review.example.org/a/platform/build",
            "ssh://me@review.example.org:29418/platform/build",
        ],
        "repos/shop": [
            "https://git-codecommit.eu-west-1.amazonaws.com/v1/repos/shop",
            "ssh://git-codecommit.eu-west-1.amazonaws.com/v1/repos/shop",
        ],
    }.items(),
)
def test_every_address_of_a_repository_gives_its_whole_name(name, urls):
    assert {name_from_url(each) for each in urls} == {name}
    for url in urls:
        earlier = "/".join(url.rstrip("/").removesuffix(".git").split("/")[-2:]).lower()
        assert earlier in (name, *former_names(name))


def test_git_config_can_name_it_and_hooks_stay_off_under_a_former_name(repository):
    git(repository, "remote", "add", "origin", "git@example.invalid:acme/services/api.git")
    assert is_listed(str(repository), None, ["services/api"])
    git(repository, "config", "openbrain.project", "Acme API")
    assert all(is_listed(str(repository), None, e) for e in ("services/api", "acme/services/api"))
    assert detect_project(repository) == "Acme API"
