"""Write the README's screenshot. Given a folder, write every page there, in each theme and
width."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from sample_brain import fill

from openbrain import Brain

README_PICTURE = Path(__file__).parents[1] / "docs" / "web.png"
PAGES = [
    *("", "search?query=why+were+there+double+orders", "ask?question=Where+is+the+shop+hosted"),
    *("browse", "timeline", "memory?id=Firing+schedule", "capture", "tasks", "projects"),
    *("wiki?topic=kiln", "conflicts", "grade", "graph", "map", "activity", "settings"),
]


def take_all(page: Page, base: str, folder: Path) -> None:
    for name, scheme, width in (
        ("light", "light", 1280),
        ("dark", "dark", 1280),
        ("phone", "light", 390),
    ):
        page.emulate_media(color_scheme=scheme)  # type: ignore[arg-type]
        page.set_viewport_size({"width": width, "height": 820})
        for address in PAGES:
            page.goto(f"{base}/{address}")
            page.screenshot(path=folder / f"{name}-{address.partition('?')[0] or 'home'}.png")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        home = Path(folder) / "home"
        environment = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith("OPENBRAIN_") or k == "OPENBRAIN_MODELS"
        }
        os.environ.clear()
        os.environ.update(environment, OPENBRAIN_HOME=str(home))
        with Brain.open(home, vault=Path(folder) / "vault") as brain:
            fill(brain)
        command = [sys.executable, "-m", "openbrain", "ui", "--no-browser", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                link = json.loads(server.stdout.readline())["url"]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1280, "height": 820})
                page.goto(link)
                page.screenshot(path=README_PICTURE)
                for target in sys.argv[1:2]:
                    take_all(page, link.partition("/?")[0], Path(target))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
