"""The two promises: programs keep working, and what was stored still opens."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from openbrain import Brain
from openbrain.core.principal import Principal
from openbrain.features.access.authentication import check_password

ROOT = Path(__file__).parents[1]
FORMATS = sorted(each.parent for each in ROOT.glob("tests/released/*/expected.json"))

each_format = pytest.mark.parametrize("stored", FORMATS, ids=lambda folder: folder.name)


@pytest.fixture
def script(no_models, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return lambda name: runpy.run_path(str(ROOT / "scripts" / f"{name}.py"))


def inside(brain, namespace):
    return brain.acting_as(principal=Principal("owner", namespace))


def expected(stored):
    return json.loads((stored / "expected.json").read_text())


def test_nothing_leaves_the_public_surface(script):
    surface = script("record_surface")
    recorded, current = surface["recorded"](), surface["current"]()
    assert surface["lost"](recorded, current) == []
    assert surface["lost"](current, recorded) == [], "run scripts/generate.py"


def test_the_present_format_is_recorded(script):
    assert script("record_stored")["FOLDER"] in FORMATS, "run scripts/record_stored.py"


@each_format
def test_a_database_opens_whole_with_its_vault(script, stored, home, tmp_path):
    recorder = script("record_stored")
    home.mkdir()
    shutil.copy(stored / "brain.db", home)
    with Brain.open(home) as brain:
        inside(brain, "files").vault_attach(shutil.copytree(stored / "vault", tmp_path / "vault"))
        for namespace, then in expected(stored).items():
            assert recorder["seen"](inside(brain, namespace)) == then
            assert "Postgres" in inside(brain, namespace).search("mongodb").results[0].text
        assert check_password(brain.runtime, "ana", recorder["PASSWORD"])


@each_format
def test_a_backup_restores_whole(script, stored, brain):
    brain.restore(stored / "backup.zip")
    assert script("record_stored")["seen"](inside(brain, "rows")) == expected(stored)["rows"]


@each_format
def test_an_export_and_a_vault_are_read_without_their_database(script, stored, home, tmp_path):
    seen, then = script("record_stored")["seen"], expected(stored)
    with Brain.open(home) as brain:
        rows, files = inside(brain, "rows"), inside(brain, "files")
        rows.import_(stored / "export.jsonl")
        assert seen(rows)["memories"] == then["rows"]["memories"]
        files.vault_attach(shutil.copytree(stored / "vault", tmp_path / "vault"))
        assert seen(files)["tasks"] == then["files"]["tasks"]
        notes, old = (
            {
                k: (v["text"], v["status"])
                for k, v in e["memories"].items()
                if v["path"] and v["status"] != "deleted"
            }
            for e in (seen(files), then["files"])
        )
        assert notes == old
