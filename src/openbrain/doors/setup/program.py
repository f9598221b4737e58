"""The command that clients will start. It has to be there tomorrow too."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata, util
from pathlib import Path

import openbrain
from openbrain.base.errors import SettingsError
from openbrain.base.extras import EXTRAS

_SCRIPT = "brain.exe" if sys.platform == "win32" else "brain"


def own_command() -> list[str]:
    beside = Path(sysconfig.get_path("scripts")) / _SCRIPT
    return [str(beside)] if beside.is_file() else [sys.executable, "-m", "openbrain"]


def is_throwaway() -> bool:
    """Whether this program runs from a temporary environment.

    `uvx` and `pipx run` keep their environments in caches, which they tag as such.
    """
    return any((folder / "CACHEDIR.TAG").is_file() for folder in Path(sys.prefix).parents)


def install_durably(home: Path) -> list[str]:
    """Install a lasting copy of this program, and return its command.

    With uv it is a tool, which also puts `brain` on the PATH; else it goes beside the data.
    """
    if uv := os.environ.get("UV") or shutil.which("uv"):
        _run(
            uv,
            "tool",
            "install",
            "--quiet",
            "--force",
            "--compile-bytecode",
            "--python",
            getattr(sys, "_base_executable", sys.executable),
            _requirement(),
        )
        return [str(Path(_run(uv, "tool", "dir", "--bin").strip()).resolve() / _SCRIPT)]
    scripts = home / "program" / ("Scripts" if sys.platform == "win32" else "bin")
    _run(sys.executable, "-m", "venv", str(scripts.parent))
    _run(str(scripts / "python"), "-m", "pip", "install", "--quiet", "--upgrade", _requirement())
    return [str(scripts / _SCRIPT)]


def _requirement() -> str:
    """The requirement that installs the very program that is running, from wherever it came."""
    extras = ",".join(extra for extra, module in EXTRAS.items() if util.find_spec(module))
    name = f"openbrain[{extras}]" if extras else "openbrain"
    origin = json.loads(metadata.distribution("openbrain").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"{name} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"{name} @ {origin['url']}" if origin else f"{name}=={openbrain.__version__}"


def _run(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=900
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        cause = " ".join(str(getattr(error, "stderr", None) or error).split())[-300:]
        raise SettingsError(
            f"This copy of Open Brain is temporary, and could not install itself: {cause} "
            "Install it with `uv tool install` or pipx, and run this again from there."
        ) from error
