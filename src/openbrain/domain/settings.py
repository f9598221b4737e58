"""The settings: config.toml in the home, overridden by the environment."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
)

from openbrain.base.encoding import decode
from openbrain.base.errors import SettingsError
from openbrain.base.files import replacing
from openbrain.base.project import PROJECT_VARIABLES
from openbrain.domain.signals import SIGNALS

OPENAI_URL = "https://api.openai.com/v1"
OLLAMA_URL = "http://127.0.0.1:11434"
CONFIG_FILE = "config.toml"
NAMESPACE_PATTERN = r"^\w[\w.@:-]{0,99}$"

Replies = Literal["full", "brief"]
ToolsetName = Literal["default", "all", "thoughts", "openbrain-mcp", "agents", "vault"]

# The first variable that is set wins. Those without our prefix are of the systems that we replace.
ENVIRONMENT = {
    "namespace": ("OPENBRAIN_NAMESPACE",),
    "project": PROJECT_VARIABLES,
    "url": ("OPENBRAIN_URL",),
    "token": ("OPENBRAIN_TOKEN",),
    "server.public_url": ("OPENBRAIN_PUBLIC_URL",),
    "slack.signing_secret": ("SLACK_SIGNING_SECRET",),
    "slack.bot_token": ("SLACK_BOT_TOKEN",),
    "slack.app_token": ("SLACK_APP_TOKEN",),
    "nats.url": ("OPENBRAIN_NATS_URL",),
    "db_url": ("OPENBRAIN_DB_URL",),
    "db_schema": ("OPENBRAIN_DB_SCHEMA",),
    "mask_secrets": ("OPENBRAIN_MASK_SECRETS",),
    "embedding.model": ("OPENBRAIN_EMBEDDING_MODEL", "OPENBRAIN_EMBED_MODEL"),
    "embedding.url": ("OPENBRAIN_OLLAMA_URL",),
    "embedding.near_duplicate": ("NEAR_DUP_THRESHOLD",),
    "denylist": ("WIKI_TOPIC_DENYLIST",),
    "llm.model": ("WIKI_COMPILE_MODEL",),
    "llm.calls_per_job": ("MAX_LLM_CALLS_PER_JOB",),
    "upkeep.archive_resolved_after": ("ARCHIVE_RESOLVED_ACTION_DAYS",),
    "upkeep.archive_unused_after": ("ARCHIVE_COLD_DAYS",),
    "upkeep.audit_newest": ("NIGHTLY_CONTRADICTION_LIMIT",),
    "upkeep.stale_pages_per_run": ("NIGHTLY_COMPILE_BUDGET",),
    "upkeep.new_pages_per_run": ("CONSOLIDATE_BUDGET",),
    "upkeep.new_page_from": ("CONSOLIDATE_MIN_THOUGHTS",),
    "mcp.disable": ("OPEN_BRAIN_TOOLS_DISABLED",),
    "server.toolset": ("OPENBRAIN_TOOLSET",),
    "server.key_in_query": ("OPENBRAIN_KEY_IN_QUERY",),
    "server.allowed_hosts": ("BIG_BRAIN_MCP_ALLOWED_HOSTS",),
    "server.allowed_origins": ("BIG_BRAIN_MCP_ALLOWED_ORIGINS",),
}


_ADVICE_BY_CHARACTER = {
    "\r": "Save the file with Unix or Windows line endings.",
    "\xa0": "That line has a no-break space; type a plain one.",
    "“”‘’": "That line has curly quotes; type straight ones.",
    "\\": "Put a Windows path in single quotes, as in 'C:\\Users'.",
}
_OF_OLLAMA = {"OPENBRAIN_EMBED_MODEL", "OPENBRAIN_OLLAMA_URL"}


def _split(value: Any) -> Any:
    """Split text at its commas, as a variable can hold a list only as text."""
    return [e.strip() for e in value.split(",") if e.strip()] if isinstance(value, str) else value


Several = Annotated[tuple[str, ...], BeforeValidator(_split)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class EmbeddingSettings(Section):
    provider: Literal["local", "openai", "ollama"] = Field(
        default="local", description="Where vectors are made. `openai` is any compatible endpoint."
    )
    model: str = Field(
        default="e5-small-v2",
        min_length=1,
        description="A name from `brain models`, a hub repository, a folder, the endpoint's "
        "model, or `none` to search by keyword alone.",
    )
    url: str | None = Field(
        default=None,
        pattern=r"^https?://",
        description="The endpoint's base URL, if not the provider's usual one.",
    )
    api_key_variable: str | None = Field(
        default=None, description="The environment variable that holds the endpoint's key."
    )
    timeout: float = Field(
        default=4,
        gt=0,
        description="Seconds that a search or a capture waits for the endpoint, before it goes on "
        "by keyword.",
    )
    onnx_file: str | None = Field(
        default=None, description="A ready-made ONNX file inside the repository or folder."
    )
    pooling: Literal["mean", "cls"] | None = Field(
        default=None,
        description="How a local model's token vectors become one. The default is `mean`.",
    )
    query_prefix: str | None = Field(default=None, description="Put before each query.")
    passage_prefix: str | None = Field(default=None, description="Put before each stored passage.")
    near_duplicate: float | None = Field(
        default=None, gt=0, le=1, description="The cosine above which a capture names its twin."
    )


class SearchSettings(Section):
    rerank: bool = Field(default=True, description="Use the reranker when the effort is `best`.")
    fill_limit: bool = Field(
        default=False, description="Return the nearest memories even when none is relevant."
    )
    multilingual: bool | Literal["auto"] = Field(
        default="auto",
        description="Also search with a multilingual model. `auto` fetches it once a few memories "
        "are not in English; `true` forces it, and `false` forbids it.",
    )
    note_model: bool | Literal["auto"] = Field(
        default="auto",
        description="Also search short notes with a larger model. `auto` fetches it once there "
        "are 20; `true` forces it, and `false` forbids it.",
    )
    weights: dict[str, FiniteFloat] = Field(
        default={}, description="Replaces the weights of the signals above, by name."
    )

    @field_validator("weights")
    @classmethod
    def _are_signals(cls, weights: dict[str, float]) -> dict[str, float]:
        if unknown := sorted(weights.keys() - SIGNALS.keys()):
            raise ValueError(f"there is no signal {unknown[0]!r}; use {', '.join(SIGNALS)}")
        return weights


class LlmSettings(Section):
    model: str | None = Field(default=None, description="Setting it turns the LLM on.")
    url: str | None = Field(
        default=None,
        pattern=r"^https?://",
        description="An OpenAI-compatible base URL, if not OpenAI's.",
    )
    api_key_variable: str | None = Field(
        default=None, description="The variable that holds its key."
    )
    timeout: float = Field(default=40, gt=0, description="Seconds to wait for one reply.")
    think: bool = Field(
        default=False, description="Let a thinking model think. It is slower, and costs more."
    )
    calls_per_job: int = Field(default=50, ge=0, description="After these, a job goes on locally.")


class UpkeepSettings(Section):
    archive_resolved_after: int = Field(
        default=90, ge=0, le=36500, description="Days, for resolved actions; 0 is never."
    )
    archive_unused_after: int = Field(
        default=180,
        ge=0,
        le=36500,
        description="Days, for notes, references and questions never retrieved; 0 is never.",
    )
    audit_newest: int = Field(default=100, ge=1, le=1000, description="Memories to audit daily.")
    stale_pages_per_run: int = Field(default=5, ge=0, description="Wiki pages to refresh daily.")
    new_pages_per_run: int = Field(default=5, ge=0, description="Wiki pages to start weekly,")
    new_page_from: int = Field(default=3, ge=1, description="on topics with this many memories.")
    keep_turns_for: int = Field(
        default=0, ge=0, le=36500, description="Days until raw turns are erased; 0 is never."
    )
    keep_searches_for: int = Field(
        default=0, ge=0, le=36500, description="Days until searches are erased; 0 is never."
    )


class BackupSettings(Section):
    enabled: bool | Literal["auto"] = Field(
        default="auto", description="Back up daily. `auto` does so for SQLite, not for PostgreSQL."
    )
    folder: str | None = Field(
        default=None, description="Where to, if not `backups` in the home. Another disk is safest."
    )
    days: int = Field(default=5, ge=1, description="Keep the last one of so many days,")
    weeks: int = Field(default=4, ge=0, description="and of so many weeks,")
    max_mb: float = Field(
        default=2000, gt=0, description="as far as they fit in this. The newest always stays."
    )


class HookSettings(Section):
    off: tuple[str, ...] = Field(
        default=(), description="Projects and folders in which the hooks do nothing."
    )
    budget: int = Field(
        default=2000, ge=100, le=3000, description="Tokens of context at the start of a session."
    )


class DistilSettings(Section):
    promote_kinds: tuple[Literal["decision", "correction", "preference", "fact"], ...] = Field(
        default=(), description="Candidates of these kinds are promoted without grading."
    )
    promote_after_sessions: int = Field(
        default=2, ge=1, description="But only those that came up in this many sessions,"
    )
    promote_from: Literal["user", "anyone"] = Field(
        default="user", description="and that the user said or agreed to, unless this is `anyone`."
    )


class ServerSettings(Section):
    public_url: str | None = Field(
        default=None,
        pattern=r"^https?://[^/?#]+/?$",
        description="The address that others use, behind a proxy or a tunnel.",
    )
    allowed_hosts: Several = Field(default=(), description="Other names that it answers to.")
    allowed_origins: Several = Field(default=(), description="Other sites whose pages may call it.")
    trusted_proxies: tuple[str, ...] = Field(
        default=(), description="Addresses whose X-Forwarded-For is believed."
    )
    devices: dict[str, str] = Field(
        default={}, description="By address, the source that its writes get."
    )
    toolset: ToolsetName = Field(default="default", description="The one at /mcp.")
    replies: Replies = Field(default="full", description="Of MCP, unless its URL has ?replies=.")
    key_in_query: bool = Field(
        default=False, description="Take a token as ?key= too, where proxies may log it."
    )
    rate: int = Field(default=600, ge=1, description="Requests a minute, for each credential.")
    anonymous_rate: int = Field(
        default=100, ge=1, description="The same for each address without one."
    )
    capacity: int = Field(default=64, ge=1, description="Requests under way; more get a 503.")


class SlackSettings(Section):
    channels: dict[
        Annotated[str, Field(pattern=r"^[CDG][A-Z0-9]+$")],
        Annotated[str, Field(pattern=NAMESPACE_PATTERN)],
    ] = Field(default={}, description="By channel id, its namespace. No other channel is heard.")
    role: Literal["agent", "readonly", "capture-only"] = Field(
        default="agent", description="What the people in those channels may do."
    )
    signing_secret: str | None = Field(default=None, repr=False, description="For the Events API.")
    bot_token: str | None = Field(default=None, repr=False, description="For replies and names.")
    app_token: str | None = Field(default=None, repr=False, description="For Socket Mode.")
    api_url: str = Field(
        default="https://slack.com/api/", pattern=r"^https?://", description="Slack's Web API."
    )


class NatsSettings(Section):
    url: str = Field(
        default="nats://127.0.0.1:4222", repr=False, description="Servers, with commas between."
    )
    prefix: str = Field(
        default="openbrain",
        pattern=r"^[\w-]+(\.[\w-]+)*$",
        description="Of the subjects; also the queue group.",
    )


class McpSettings(Section):
    enable: Several = Field(default=(), description="Tool families to switch on.")
    disable: Several = Field(default=(), description="Tool families to switch off.")

    @field_validator("disable")
    @classmethod
    def _with_current_names(cls, families: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(e.lower().replace("contradictions", "conflicts") for e in families)


class Settings(Section):
    namespace: str = Field(
        default="default", pattern=NAMESPACE_PATTERN, description="The namespace to read and write."
    )
    project: str | None = Field(
        default=None, description='Replaces the project that git names; "" means no project.'
    )
    author: str | None = Field(default=None, description="The author of captures that name none.")
    mask_secrets: bool = Field(default=True, description="Mask keys and passwords before storing.")
    search_history: bool = Field(
        default=True, description="Keep the queries that were searched for."
    )
    enrich: bool = Field(
        default=True, description="Fill in the kind, tags and people of a capture."
    )
    denylist: Several = Field(
        default=(),
        description="Topics whose memories are never sent to the LLM, compiled or audited.",
    )
    url: str | None = Field(
        default=None,
        pattern=r"^https?://",
        description="A server to use instead of this home's store.",
    )
    token: str | None = Field(
        default=None, repr=False, description="The credential for that server."
    )
    shared_namespace: str = Field(
        default="shared",
        pattern=NAMESPACE_PATTERN,
        description="The one that every credential may read.",
    )
    db_url: str | None = Field(default=None, repr=False, description="A postgresql:// URL.")
    db_schema: str = Field(
        default="openbrain",
        pattern=r"^[a-z_][a-z0-9_]{0,62}$",
        description="The PostgreSQL schema that holds every table.",
    )
    embedding: EmbeddingSettings = EmbeddingSettings()
    llm: LlmSettings = LlmSettings()
    upkeep: UpkeepSettings = UpkeepSettings()
    backup: BackupSettings = BackupSettings()
    search: SearchSettings = SearchSettings()
    mcp: McpSettings = McpSettings()
    server: ServerSettings = ServerSettings()
    slack: SlackSettings = SlackSettings()
    nats: NatsSettings = NatsSettings()
    hooks: HookSettings = HookSettings()
    distil: DistilSettings = DistilSettings()


def load_settings(home: Path) -> Settings:
    path = home / CONFIG_FILE
    text = _read(path)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SettingsError(
            f"{path} is not valid TOML: {error}. {_advice(text, str(error))}"
        ) from None
    origins = _apply_environment(values)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        cause = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"]
        raise SettingsError(
            f"{name} in {origins.get(name, path)}: {cause}. Correct or remove it."
        ) from None


def save_section(home: Path, name: str, section: Section, keep: tuple[str, ...] = ()) -> None:
    """Replace a section. Of the settings in `keep`, those that it does not set stay as written."""
    written = tomllib.loads(_read(home / CONFIG_FILE)).get(name, {})
    kept = {key: value for key, value in written.items() if key in keep}
    save_settings(home, {name: kept | section.model_dump(exclude_unset=True, exclude_none=True)})


def save_settings(home: Path, values: dict[str, Any]) -> None:
    """Replace these keys of config.toml, and keep the rest as it was written."""
    import tomlkit

    path = home / CONFIG_FILE
    document = tomlkit.parse(_read(path))
    document.update(values)
    with replacing(path) as file:
        file.write(tomlkit.dumps(document).encode(errors="surrogateescape"))


def _advice(text: str, problem: str) -> str:
    """Advice on a TOML error, which names the mistakes that an editor does not show.

    It does not quote the line, which may hold a secret.
    """
    place = re.search(r"at line (\d+)", problem)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rpartition("\n")[2]
    fitting = (
        advice
        for signs, advice in _ADVICE_BY_CHARACTER.items()
        if any(e in line.rstrip("\r") for e in signs)
    )
    return next(fitting, "Correct that line.")


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check its mode.") from error


def _apply_environment(values: dict[str, Any]) -> dict[str, str]:
    """Override `values`, and return which variable set which setting."""
    origins = {}
    for setting, variables in ENVIRONMENT.items():
        variable = next((name for name in variables if os.environ.get(name)), None)
        section, _, key = setting.rpartition(".")
        if variable and isinstance(
            table := values.setdefault(section, {}) if section else values, dict
        ):
            table[key] = os.environ[variable]
            origins[setting] = variable
    if _OF_OLLAMA.intersection(origins.values()):
        values["embedding"] = {"model": "nomic-embed-text"} | values["embedding"]
        values["embedding"]["provider"] = "ollama"
    return origins
