"""docs/tutorial.md, followed from top to bottom with the default models.

A `text` block is all that the `sh` block before it prints, but for spacing, ids, dates and `…`.
"""

import os
import re
import shlex
import subprocess

import pytest

from openbrain.doors.cli.app import run
from support.places import ROOT

STEP = re.compile(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
COMMAND = re.compile(r".*<<END\n(?s:.*?)\nEND|.+")
ID, DATE = r"\b[0-9a-f]{8}\b", r"\d{4}-\d\d-\d\d"
# One never ends, and the other changes the user's assistants. test_docs.py parses them.
NOT_RUN = ("brain ui", "brain setup")


def squeezed(text):
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())


def match(shown, printed, ids):
    """The real id for each that is shown; None if the output differs, or has other known ids."""
    pattern, named = "", set()
    for part in re.split(f"((?m:^)…\n|…|{ID}|{DATE})", squeezed(shown)):
        if part == "…\n":
            pattern += r"(?:.*\n)*"
        elif part == "…":
            pattern += ".*"
        elif re.fullmatch(DATE, part):
            pattern += DATE
        elif part in ids or not re.fullmatch(ID, part):
            pattern += re.escape(ids.get(part, part))
        else:
            pattern += f"(?P=_{part})" if part in named else f"(?P<_{part}>{ID})"
            named.add(part)
    found = re.fullmatch(pattern, squeezed(printed))
    return found and ids | {each: found[f"_{each}"] for each in named}


def carry_out(command, monkeypatch):
    """As a shell would. `brain` runs in this process, which spares each command its imports."""
    words = shlex.split(command.partition("\n")[0])
    if words[0] == "brain":
        with pytest.raises(SystemExit) as ended:
            run(words[1:])
        assert ended.value.code == 0, command
    elif words[0] == "cd":
        monkeypatch.chdir(os.path.expanduser(words[1]))  # noqa: PTH111
    elif words[0] == "export":
        name, _, value = words[1].partition("=")
        monkeypatch.setenv(name, os.path.expanduser(value))  # noqa: PTH111
    elif words[0] == "unset":
        monkeypatch.delenv(words[1])
    else:
        subprocess.run(["sh", "-c", command], check=True)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(monkeypatch, capsys):
    page, ids = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), {}
    monkeypatch.setenv("COLUMNS", "300")  # So that no long path is wrapped.
    steps = STEP.findall(page)
    assert sum(bool(shown) for _, shown in steps) == page.count("```text") > 10
    for block, shown in steps:
        printed = ""
        for command in COMMAND.findall(block):
            if command not in NOT_RUN:
                carry_out(re.sub(ID, lambda id, ids=ids: ids[id[0]], command), monkeypatch)
                printed += "".join(capsys.readouterr())
        ids = match(shown, printed, ids)
        assert ids is not None, f"{block}\nprinted\n\n{printed}\nbut the page shows\n\n{shown}"


@pytest.mark.parametrize(
    ("printed", "fits"),
    [
        ("Saved 11111111  fact 2030-01-02\nA\nB\nEnds 22222222", True),
        ("Saved 11111111 note 2030-01-02\nEnds 22222222", False),
        ("Saved 11111111 fact 2030-01-02\nEnds 33333333", False),
        ("Saved 11111111 fact 2030-01-02\nEnds 22222222\nA warning", False),
    ],
)
def test_only_ids_dates_and_gaps_may_differ(printed, fits):
    shown = "Saved aaaa1111 fact 2026-03-09\n…\nEnds bbbb2222"
    assert (match(shown, printed, {"bbbb2222": "22222222"}) is not None) == fits
