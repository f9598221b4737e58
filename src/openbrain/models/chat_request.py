"""A chat request in the dialect of one endpoint. "OpenAI-compatible" ones all differ."""

import re
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

CUT_OFF = "output limit was reached"  # OpenAI may report a cut-off reply as a refusal.

_ROOM_TO_ANSWER, _ROOM_TO_THINK = 2000, 16_000  # Tokens. Thinking counts against the limit.
# Ways to ask for less thinking, the most effective first. llama.cpp and vLLM go by the template.
_LESS_THINKING: tuple[dict[str, Any], ...] = (
    {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}},
    {"reasoning_effort": "none"},
    {"reasoning_effort": "low"},
    {},
)
_OPTION = re.compile(
    r"(?P<temperature>temperature)|(?P<limit>max_(completion_|output_?)?tokens)"
    r"|(?P<format>response.format|schema|json.(object|mode)|structured.output)",
    re.IGNORECASE,
)


class Dialect(BaseModel):
    """It starts as OpenAI's, and each change is a step away from that, so that learning ends."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    format: Literal["json_schema", "json_object"] | None = "json_schema"
    # Ollama ignores the second name, and OpenAI's reasoning models refuse the first.
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    takes_temperature: bool = True
    thinks: bool = False
    less_thinking: int = Field(default=0, ge=0, lt=len(_LESS_THINKING))

    def options(self, schema: type[BaseModel], *, may_think: bool) -> dict[str, Any]:
        options = dict(self._thinking_options(may_think))
        if self.takes_temperature:
            options["temperature"] = 0
        if self.limit:
            options[self.limit] = _ROOM_TO_THINK if self.thinks else _ROOM_TO_ANSWER
        if self.format:
            options["response_format"] = {"type": self.format}
        if self.format == "json_schema":
            options["response_format"]["json_schema"] = {
                "name": schema.__name__.strip("_"),
                "schema": _strict(schema.model_json_schema()),
                "strict": True,
            }
        return options

    def thinking(self) -> Self:
        return self._with(thinks=True)

    def after_refusal(self, said: str, *, is_too_long: bool, may_think: bool) -> Self | None:
        """The dialect to try next, if any could help."""
        # The first option that is named: some endpoints go on to quote the whole request.
        named = found.lastgroup if (found := _OPTION.search(said)) else None
        if named == "limit" and self.limit == "max_tokens" and "max_completion_tokens" in said:
            return self._with(limit="max_completion_tokens", thinks=True)
        if named == "limit" and CUT_OFF in said:
            return None if self.thinks else self.thinking()
        if self.limit and (named == "limit" or is_too_long):  # Its own limit is below ours.
            return self._with(limit=None)
        if named == "temperature" and self.takes_temperature:
            return self._with(takes_temperature=False)
        if named == "format" and self.format:
            return self._with(format="json_object" if self.format == "json_schema" else None)
        if self._thinking_options(may_think) and not is_too_long:  # Refused in too many wordings.
            return self._with(less_thinking=self.less_thinking + 1)
        return None

    def departures(self, *, may_think: bool) -> list[str]:
        """How it differs from the usual, for a person to read."""
        effort = self._thinking_options(may_think).get("reasoning_effort", "")
        asked = {"none": ", and is asked not to", "low": ", and is asked to think little", "": ""}
        told = {
            "takes no JSON schema, so only the prompt has it": self.format != "json_schema",
            "takes no temperature": not self.takes_temperature,
            "sets its own limit on a reply": not self.limit,
            f"gets room to think{asked[effort]}": self.thinks,
        }
        return [text for text, holds in told.items() if holds]

    def _thinking_options(self, may_think: bool) -> dict[str, Any]:
        return _LESS_THINKING[self.less_thinking] if self.thinks and not may_think else {}

    def _with(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


def _strict(schema: Any) -> Any:
    """The schema as strict mode wants it: all properties required, no others, and no defaults."""
    if isinstance(schema, list):
        return [_strict(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(members := schema.get("properties"), dict):
        rest = {key: _strict(value) for key, value in schema.items() if key != "properties"}
        properties = {name: _strict(member) for name, member in members.items()}
        return rest | {
            "properties": properties,
            "required": list(members),
            "additionalProperties": False,
        }
    unsupported = ("default", "maxLength", "minLength")
    return {key: _strict(value) for key, value in schema.items() if key not in unsupported}
