"""Where things live on each platform."""

import os
import sys
from pathlib import Path

from openbrain.base.errors import SettingsError
from openbrain.base.files import cause_and_cure
from openbrain.base.home import home_folder, platform_folder


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    """The folder with the settings and the database."""
    return Path(home_folder(given)).absolute()


def named_vault(given: str | os.PathLike[str] | None = None) -> str | None:
    chosen = given or os.environ.get("OPENBRAIN_VAULT") or os.environ.get("BIG_BRAIN_VAULT")
    return str(Path(chosen).expanduser().absolute()) if chosen else None


def make_home(home: Path) -> None:
    try:
        is_new = not home.is_dir() or not any(home.iterdir())
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that already holds files, or is someone else's, keeps the mode that it has.
        if is_new and (sys.platform == "win32" or home.stat().st_uid == os.getuid()):
            home.chmod(0o700)
    except OSError as error:
        why = cause_and_cure(error, "Set OPENBRAIN_HOME to a folder that you can write to.")
        raise SettingsError(f"Cannot use {home} as the home: {why}") from error


def models_folder() -> Path:
    """The folder of the models.

    It is outside the home, so that every home shares one download and backups stay small.
    """
    if chosen := os.environ.get("OPENBRAIN_MODELS"):
        return Path(chosen).expanduser().absolute()
    return Path(platform_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")) / "models"
