import io
import os
import re
import runpy
import shlex
import shutil
import sys
from itertools import dropwhile

import pytest
from typer.main import get_command

import openbrain
from openbrain.base.errors import BrainError
from openbrain.doors.cli.app import build, run
from support.documents import MADE
from support.places import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *ROOT.glob("[CS]*.md")]
TUTORIAL = ROOT / "docs" / "tutorial.md"  # test_tutorial.py runs it, with the models.
# These need a terminal, a download, another program or the user's own data, or they never end.
ONLY_PARSED = re.compile(
    r"setup|service|serve|ui|nats|models|agents|eval|restore|grade$|vault init"
    r"|import (~|postgresql|dumps|export)"
)
MADE_UP_ID = re.compile(r"\b(?=\d*[a-f])(?=[a-f]*\d)(?:[0-9a-f]{4}){1,2}\b")


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text() == written, "run scripts/generate.py"


def test_links_between_pages_resolve():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            assert not anchor or anchor in anchors_of(linked), (page.name, target, anchor)


def test_the_files_that_the_architecture_names_exist():
    named = re.findall(r"`(\w+/[\w/]+(?:\.py)?)`", (ROOT / "docs" / "architecture.md").read_text())
    assert len(named) > 15
    for path in named:
        assert (ROOT / path).exists() or (ROOT / "src" / "openbrain" / path).exists(), path


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_python_examples_run(capsys):
    for page in PAGES:
        for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(example, {})
    assert "Postgres" in capsys.readouterr().out


def commands_in(page):
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.splitlines():
            for part in re.split(r" && | \| ", line):
                words = list(dropwhile(lambda each: "=" in each, shlex.split(part, comments=True)))
                if words[:1] == ["brain"]:
                    yield words[1:]


def parse(command, words):
    """Raises if a command or a flag is unknown, or an argument missing."""
    members = getattr(command, "commands", {})
    if words and words[0] in members:
        parse(members[words[0]], words[1:])
    elif members and len(words) == 1 and " " in words[0]:
        parse(command, ["capture", *words])
    else:
        assert not (members and words) or words[0].startswith("-"), words
        command.make_context("brain", words)


def a_memory(brain, name):
    text = f"We bill the customer {name}."
    return brain.capture(text, tags="billing", action_items=["Call them", "Send the bill"])


def a_waiting_rule(brain, name):
    agent = brain.acting_as(agent="codex", is_person=False)
    return agent.capture(f"Never push to {name}", kind="rule")


def a_candidate(brain, name):
    said = f"We decided to use {name} for {name}-jobs."
    brain.record(turns=[{"role": "user", "text": said, "key": "1"}], session=name)
    brain.distil()
    return next(each for each in brain.candidates().candidates if name in each.text)


def a_conflict(brain, name):
    brain.capture("Our office is in Berlin", project=name)
    newer = brain.capture("Our office is in Munich now", project=name)
    brain.audit(newer.id)
    return next(each for each in brain.conflicts_list().conflicts if each.newer.id == newer.id)


# By command, what its ids name. Those of any other name a memory.
MAKERS = {"rules": a_waiting_rule, "grade": a_candidate, "conflicts": a_conflict}


def with_real_ids(words, real, home):
    """Puts the id of a real thing for each made-up one. `real` keeps them for the page."""
    make = MAKERS.get(words[0], a_memory)
    for name in MADE_UP_ID.findall(" ".join(words)):
        if name not in real:
            with openbrain.Brain.open(home) as brain:
                real[name] = make(brain, name).id[:8]
    return [MADE_UP_ID.sub(lambda found: real[found[0]], each) for each in words]


@pytest.mark.parametrize("page", [e for e in PAGES if any(commands_in(e))], ids=lambda e: e.stem)
def test_the_shell_examples_run(page, no_models, home, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A long enough line\n")))
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes.csv").write_text("text\nA row\n")
    (tmp_path / "notes.jsonl").write_text('{"text": "A row"}\n')
    shutil.copy(MADE / "handbook.pdf", tmp_path)
    (tmp_path / "docs").mkdir()
    (tmp_path / "papers").mkdir()
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "tax.py").touch()
    with openbrain.Brain.open(home) as brain:
        for name in ("Ana Silva", "Roadrunner Labs", "Acme"):
            brain.capture(f"We bill {name}.", tags="billing", entities=name)
    commands, real = get_command(build()), {}
    for words in commands_in(page):
        line = " ".join(words)
        if page == TUTORIAL or ONLY_PARSED.match(line):
            parse(commands, words)
            continue
        words = with_real_ids(words, real, home)
        with pytest.raises((SystemExit, BrainError)) as ended:
            run([os.path.expanduser(each) for each in words])  # noqa: PTH111
        assert (ended.type, ended.value.code) == (SystemExit, 0), (line, ended.value)


def test_every_export_exists():
    assert all(hasattr(openbrain, name) for name in openbrain.__all__)
