"""Where the home is, as plain text: importing pathlib would take a fifth of a hook's time."""

import os
import sys


def home_folder(given: str | os.PathLike[str] | None = None) -> str:
    chosen = given or os.environ.get("OPENBRAIN_HOME")
    if chosen:
        return os.path.expanduser(chosen)
    return platform_folder("XDG_DATA_HOME", ".local/share", "Library/Application Support")


def platform_folder(xdg_variable: str, on_linux: str, on_macos: str) -> str:
    user = os.path.expanduser("~")
    if sys.platform == "win32":
        local = os.environ.get("LOCALAPPDATA") or os.path.join(user, "AppData", "Local")
        return os.path.join(
            local, "openbrain" if xdg_variable == "XDG_DATA_HOME" else "openbrain-cache"
        )
    if sys.platform == "darwin":
        return os.path.join(user, on_macos, "openbrain")
    return os.path.join(os.environ.get(xdg_variable) or os.path.join(user, on_linux), "openbrain")
