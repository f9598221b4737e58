"""The assistants that set-up knows, and where each keeps its settings."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from openbrain.doors.setup.hook_settings import OF_CLAUDE, OF_CODEX, OF_CURSOR, OF_GEMINI, HookForm

_DESKTOP_FILE = "claude_desktop_config.json"


@dataclass(frozen=True)
class Client:
    name: str
    command: str | None
    folder: Path
    servers_file: Path
    servers_key: str = "mcpServers"
    says_type: bool = False
    skills: Path | None = None
    hooks_file: Path | None = None
    hooks: HookForm | None = None
    sign: Path | None = None  # What shows that it is installed, if its folder does not.

    @property
    def is_found(self) -> bool:
        on_path = self.command and shutil.which(self.command)
        return bool(on_path or (self.sign or self.folder).exists() or self.servers_file.exists())


def known_clients() -> dict[str, Client]:
    home, apps = Path.home(), _application_settings()
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    claude = Path(moved).expanduser() if moved else home / ".claude"
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex").expanduser()
    gemini, shared_skills = home / ".gemini", home / ".agents" / "skills"
    has_antigravity = any((gemini / name).exists() for name in ("config", "antigravity"))
    package = _desktop_package()
    desktop = _desktop_folder(apps / "Claude", package)
    clients = (
        Client(
            "claude-code",
            "claude",
            claude,
            (claude if moved else home) / ".claude.json",
            says_type=True,
            skills=claude / "skills",
            hooks_file=claude / "settings.json",
            hooks=OF_CLAUDE,
        ),
        Client(
            "codex",
            "codex",
            codex,
            codex / "config.toml",
            "mcp_servers",
            skills=shared_skills,
            hooks_file=codex / "hooks.json",
            hooks=OF_CODEX,
        ),
        Client("claude-desktop", None, desktop, desktop / _DESKTOP_FILE, sign=package),
        Client(
            "cursor",
            "cursor",
            home / ".cursor",
            home / ".cursor" / "mcp.json",
            skills=shared_skills,
            hooks_file=home / ".cursor" / "hooks.json",
            hooks=OF_CURSOR,
        ),
        Client(
            "vscode",
            "code",
            apps / "Code",
            apps / "Code" / "User" / "mcp.json",
            "servers",
            says_type=True,
            skills=shared_skills,
        ),
        Client(
            "gemini",
            "gemini",
            gemini,
            gemini / "settings.json",
            skills=shared_skills,
            hooks_file=gemini / "settings.json",
            hooks=OF_GEMINI,
            sign=gemini / "settings.json" if has_antigravity else None,
        ),
        Client(
            "antigravity",
            "agy",
            gemini / "config",
            gemini / "config" / "mcp_config.json",
            skills=gemini / "config" / "skills",
        ),
        Client(
            "antigravity-ide",
            "antigravity",
            gemini / "antigravity",
            gemini / "antigravity" / "mcp_config.json",
            skills=gemini / "antigravity" / "skills",
        ),
    )
    return {each.name: each for each in clients}


def _desktop_package() -> Path | None:
    """The private folder that Windows gives Claude Desktop, if it came as an MSIX package."""
    if sys.platform != "win32":
        return None
    local = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    return min((local / "Packages").glob("Claude_*"), default=None)


def _desktop_folder(usual: Path, package: Path | None) -> Path:
    """Where Claude Desktop reads its settings.

    Windows shows a packaged app its private copy of a file, and the usual one only if there is
    none. Making a private copy would hide the servers that the user has in the usual one.
    """
    if package is None:
        return usual
    private = package / "LocalCache" / "Roaming" / "Claude"
    if (usual / _DESKTOP_FILE).exists() and not (private / _DESKTOP_FILE).exists():
        return usual
    return private


def _application_settings() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    variable = "APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".config")
