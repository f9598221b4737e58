"""One source for a skill, in agents/skills, rendered into each agent's profile."""

import json
import re
from pathlib import Path

from openbrain.base.encoding import decode
from openbrain.base.errors import InvalidInputError
from openbrain.base.files import ORDINARY
from openbrain.base.spool import read_or_none
from openbrain.domain.details import names_in
from openbrain.doors.setup.changes import Changes, Outcome, Step, fingerprint
from openbrain.doors.setup.config_files import bytes_of
from openbrain.doors.setup.profiles import agent_called, files_under, known_agents, mode_of
from openbrain.markdown import frontmatter
from openbrain.markdown.document import with_lf

_RECORD = ".rendered.json"  # In the vault, so that every clone knows which copies are unedited.
_ONLY = re.compile(
    r"<!-- *only:([\w, ]++)-->\n?((?:(?!<!-- *only:).)*?)<!-- */only *-->\n?", re.DOTALL
)
_COMMAND = re.compile(r"\{\{/([\w-]+)\}\}")
_NOT_IMPLICIT = b"policy:\n  allow_implicit_invocation: false\n"


def render(
    changes: Changes, folder: Path, *, check: bool, replace: bool, prune: bool
) -> list[Step]:
    """Write each agent's copy of every skill.

    With `check`, a copy that is out of date is a failure, and nothing is written.
    """
    record: dict[str, str | None] = read_or_none(str(folder / _RECORD)) or {}
    sources = sorted(each.parent for each in (folder / "skills").glob("*/SKILL.md"))
    wanted = {path: content for source in sources for path, content in _copies(source).items()}
    steps = []
    for path in dict.fromkeys(
        (*wanted, *(each for each in record if ".." not in each and not Path(each).is_absolute()))
    ):
        data, mode = wanted.get(path, (None, ORDINARY))
        found = fingerprint(bytes_of(folder / path))
        outcome: Outcome
        if data is None and not prune:
            outcome, detail = "skipped", "Its source is gone; --prune removes it."
        elif found not in (None, fingerprint(data), record.get(path)) and not replace:
            outcome, detail = (
                "conflict",
                "It was edited by hand. Edit its source, or use --replace.",
            )
        else:
            is_changed = changes.write(folder / path, data, mode)
            record[path] = fingerprint(data)
            if not is_changed:
                outcome, detail = "kept", ""
            elif check:
                outcome, detail = "failed", "It is out of date."
            else:
                outcome, detail = "done", ""
        steps.append(Step(name=path, outcome=outcome, detail=detail))
    if steps and not check:
        listed = {path: mark for path, mark in sorted(record.items()) if mark}
        changes.write(folder / _RECORD, json.dumps(listed, indent=1).encode(), ORDINARY)
        changes.apply()
    return steps


def _copies(source: Path) -> dict[str, tuple[bytes | None, int]]:
    header, body = frontmatter.split(with_lf(decode((source / "SKILL.md").read_bytes())))
    try:
        values = frontmatter.read(header)
    except frontmatter.BrokenError as error:
        raise InvalidInputError(
            f"The frontmatter of {source / 'SKILL.md'} is not valid YAML ({error}). Correct it."
        ) from None
    is_explicit = values.get("invocation") == "explicit"
    copies: dict[str, tuple[bytes | None, int]] = {}
    for agent in (
        agent_called(name).name for name in names_in(values.get("agents")) or known_agents()
    ):
        own = {
            str(e.relative_to(source).as_posix()): (e.read_bytes(), mode_of(e))
            for e in files_under(source)
        }
        keys = dict.fromkeys(("agents", "invocation"), frontmatter.REMOVE)
        if is_explicit and agent == "codex":
            own.setdefault("agents/openai.yaml", (_NOT_IMPLICIT, ORDINARY))
        elif is_explicit:
            keys["disable-model-invocation"] = True
        own["SKILL.md"] = (
            _rendered_for(agent, frontmatter.updated(header, keys) + body).encode(),
            ORDINARY,
        )
        copies |= {f"{agent}/skills/{source.name}/{name}": content for name, content in own.items()}
    return copies


def _rendered_for(agent: str, text: str) -> str:
    text = _ONLY.sub(lambda match: match[2] if agent in names_in(match[1]) else "", text)
    return _COMMAND.sub(r"$\1" if agent == "codex" else r"/\1", text).replace("{{agent}}", agent)
