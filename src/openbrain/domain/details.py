"""What features keep in a memory's `details`.

An import can put anything there, so a value that does not fit is read as absent.
"""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from openbrain.base.sentences import with_placeholders
from openbrain.domain.fields import Name, Names, Title, as_list
from openbrain.domain.memory import Memory, digest

EntityType = Literal[
    "person", "project", "technology", "organization", "concept", "event", "resource"
]

ACTION_ITEMS = "action_items"
ENTITIES = "entities"
INFERRED = "inferred"  # By field, the level that filled it in. Any other field is the user's.
DISTILLED = "distilled"  # A candidate's evidence and grade.
APPROVED = "approved"  # The digest of a rule as it was approved.
ENDED_CLAIMS = "ended_claims"  # By each sentence or clause that has ended, what ended it.
# Never written to a note's file, nor read from one.
IN_DATABASE_ONLY = (ACTION_ITEMS, ENTITIES, INFERRED, DISTILLED, APPROVED, ENDED_CLAIMS)

# Levels of a field that the models have yet to fill in: left for them, or filled in without one.
UNREAD, BY_RULE = "unread", "rule"
INFERABLE = ("kind", "tags", "people", "salience", ACTION_ITEMS, ENTITIES)

ABOUT_FILE = "about_file"  # The path and digest of the file that a repo fact describes.

PROPERTIES = "properties"  # A note's frontmatter, as values.
FRONTMATTER = "frontmatter"  # The same, as it is written.
PROBLEM = "problem"  # Why it cannot be read.

Detail = TypeVar("Detail", bound=BaseModel)


class ActionItem(BaseModel):
    model_config = ConfigDict(defer_build=True)

    text: Title
    done: bool = False
    due: date | None = None
    owner: Name | None = None  # Who has to do it, if the text names them; else its author.
    owed_to: Name | None = None
    task: str | None = None  # The id of the task that it became.


class Entity(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid")

    name: Name
    type: EntityType = "concept"
    description: Title = ""
    aliases: Names = Field(default_factory=list)


def _as_entities(value: Any) -> Any:
    listed = as_list(value)
    return (
        [{"name": e} if isinstance(e, str) else e for e in listed]
        if isinstance(listed, list)
        else listed
    )


Entities = Annotated[list[Entity], Field(max_length=50), BeforeValidator(_as_entities)]


def action_items_of(memory: Memory) -> list[ActionItem]:
    """A memory's action items. An action that lists none is its own item, unless its kind is a
    guess: then one guess would be built on another."""
    items = _read(memory, ACTION_ITEMS, ActionItem)
    if memory.kind == "action" and not items and "kind" not in inferred_of(memory):
        return [ActionItem(text=memory.display_title)]
    return items


def entities_of(memory: Memory) -> list[Entity]:
    return _read(memory, ENTITIES, Entity)


def inferred_of(memory: Memory) -> dict[str, str]:
    inferred = memory.details.get(INFERRED)
    return dict(inferred) if isinstance(inferred, dict) else {}


def awaits_reading(memory: Memory) -> bool:
    return not {UNREAD, BY_RULE}.isdisjoint(map(str, inferred_of(memory).values()))


def ended_claims_of(memory: Memory) -> dict[str, str]:
    ended = memory.details.get(ENDED_CLAIMS)
    return dict(ended) if isinstance(ended, dict) else {}


def current_text(memory: Memory) -> str:
    """Its text with a placeholder for each claim that a later memory has ended."""
    return with_placeholders(memory.text, ended_claims_of(memory))


def is_approved(rule: Memory) -> bool:
    return rule.details.get(APPROVED) == _approval_digest(rule)


def approved(rule: Memory) -> Memory:
    return replace(rule, details=rule.details | {APPROVED: _approval_digest(rule)})


def _approval_digest(rule: Memory) -> str:
    """The digest that an approval stores.

    It changes with the rule's words, and with its project.
    """
    return digest(f"{rule.project} {rule.text.strip()}")


def properties_of(memory: Memory) -> dict[str, Any]:
    properties = memory.details.get(PROPERTIES)
    return dict(properties) if isinstance(properties, dict) else {}


def names_in(value: Any) -> list[str]:
    """The names in a property that people write as a list, as one name, or as links."""
    items = value if isinstance(value, list) else str("" if value is None else value).split(",")
    plain = (str(item) for item in items if isinstance(item, str | int | float))
    return list(filter(None, (name.strip(" []").partition("|")[0] for name in plain)))


def with_details(memory: Memory, **values: Any) -> dict[str, Any]:
    """Its details with these values, and without any that are empty."""
    plain = {
        name: [_as_json(each) for each in value] if isinstance(value, list) else value
        for name, value in values.items()
    }
    return {k: v for k, v in (memory.details | plain).items() if v or k not in plain}


def _as_json(detail: BaseModel) -> dict[str, Any]:
    """Its fields that are set. An action item always has those that an export promises."""
    promised = {"text", "done", "due"} if isinstance(detail, ActionItem) else set()
    always = detail.model_dump(mode="json", include=promised)
    return always | detail.model_dump(mode="json", exclude_defaults=True)


def _read(memory: Memory, name: str, kind: type[Detail]) -> list[Detail]:
    with suppress(ValidationError, TypeError):
        return [kind.model_validate(each) for each in memory.details.get(name, ())]
    return []
