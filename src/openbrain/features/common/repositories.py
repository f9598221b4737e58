"""The repositories that a project's note names."""

from openbrain.base.folding import fold
from openbrain.base.project import name_from_url
from openbrain.domain.details import names_in, properties_of
from openbrain.domain.memory import Memory

KEYS = ("repos", "related_repos")


def repos_of(project: Memory, key: str = "repos") -> list[str]:
    """The names of the project's repositories, however their remotes were written."""
    return [repo_name(each) for each in names_in(properties_of(project).get(key))]


def repo_name(written: str) -> str:
    parts = written.removesuffix(".git").split("/")
    if ":" in written:
        return fold(name_from_url(written))
    if parts[0] in ("", "~", ".", ".."):  # A folder.
        return fold("/".join(parts[-2:]))
    if len(parts) > 2 and "." in parts[0]:  # It begins with a host.
        return fold(name_from_url(f"https://{written}"))
    return fold("/".join(parts))


def notes_naming(notes: list[Memory], repo: str) -> list[Memory]:
    return [each for each in notes if any(fold(repo) in repos_of(each, key) for key in KEYS)]
