import re
import runpy
from pathlib import Path

import openbrain
from openbrain.features.catalogue import OPERATIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text() == written, "run scripts/write_reference.py"


def test_links_between_pages_resolve():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_python_examples_run(capsys):
    for page in PAGES:
        for example in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            exec(example, {})
    assert "Postgres" in capsys.readouterr().out


def test_every_operation_is_a_method_and_every_export_exists():
    for operation in OPERATIONS.values():
        assert (
            getattr(openbrain.Brain, operation.function.__name__).__doc__ == operation.description
        )
    assert all(hasattr(openbrain, name) for name in openbrain.__all__)
