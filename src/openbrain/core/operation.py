"""An operation is declared once, as a typed function. Every door derives its form from that."""

import inspect
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import (
    Annotated,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from openbrain.base.errors import (
    BrainError,
    InvalidInputError,
    StaleFileError,
    StoreError,
    VaultError,
)
from openbrain.base.files import cause_and_cure
from openbrain.base.wording import first_sentence
from openbrain.core import trail
from openbrain.core.context import OWNER, Context
from openbrain.core.declaration import Declaration
from openbrain.core.principal import Caller, Right
from openbrain.core.replay import replay_briefly
from openbrain.core.reply import Reply
from openbrain.core.routines import record_spend
from openbrain.core.runtime import Runtime
from openbrain.domain.validation import describe

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result", bound=Reply)

REQUIRED = inspect.Parameter.empty

_MOST_ATTEMPTS = 20

REGISTRY: dict[str, "Operation[..., Any]"] = {}


@dataclass(frozen=True)
class Parameter:
    python_name: str
    annotation: Any
    description: str
    default: Any
    is_positional: bool

    @property
    def name(self) -> str:
        return _public(self.python_name)


@dataclass(frozen=True, kw_only=True)
class Operation(Declaration, Generic[Arguments, Result]):
    function: Callable[Concatenate[Context, Arguments], Result]

    @property
    def name(self) -> str:
        return _public(self.function.__name__)

    @property
    def read_only(self) -> bool:
        return self.right is Right.READ if self.writes is None else not self.writes

    @property
    def command_names(self) -> tuple[str, ...]:
        return self.commands or (self.name.replace("_", "-"),)

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def summary(self) -> str:
        return first_sentence(self.description)

    @property
    def output(self) -> type[Result]:
        return self.function.__annotations__["return"]  # type: ignore[no-any-return]

    @cached_property
    def parameters(self) -> list[Parameter]:
        """The function's own, then those of its `**filters: Unpack[...]`."""
        found = []
        for each in list(inspect.signature(self.function).parameters.values())[1:]:
            if each.kind is each.VAR_KEYWORD:
                shared = get_type_hints(get_args(each.annotation)[0], include_extras=True)
                found += [_parameter(name, hint, None, False) for name, hint in shared.items()]
            else:
                is_positional = each.kind is each.POSITIONAL_OR_KEYWORD
                found.append(_parameter(each.name, each.annotation, each.default, is_positional))
        return found

    @cached_property
    def input(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.python_name: (
                each.annotation,
                Field(
                    ... if each.default is REQUIRED else each.default,
                    alias=each.name,
                    description=each.description,
                ),
            )
            for each in self.parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def run(self, runtime: Runtime, caller: Caller, arguments: Mapping[str, Any]) -> Result:
        """Carry out one call: check the right and the arguments, catch up, and log it."""
        runtime.refresh()
        runtime.last_call = time.monotonic()
        is_logged = not self.read_only and (caller.is_remote or self.right is Right.ADMIN)
        context = Context.of(runtime, caller, logged_as=self.name if is_logged else None)
        try:
            context.require(self.right, self.name)
            if self.drains_spool:
                replay_briefly(context)
            reply = self._on_fresh_files(context, self.validated(arguments))
            trail.log_separately(context, "ok")
        except BrainError as error:
            trail.log_separately(context, error.code)
            raise
        except OSError as error:
            if isinstance(error, ConnectionError):  # A closed pipe is for the door to handle.
                raise
            # Where the server keeps its files is not every caller's business.
            place = error.filename if error.filename and not caller.is_remote else "the disk"
            raise StoreError(f"Cannot use {place}: {cause_and_cure(error)}") from error
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
            # A damaged page can hand over any value at all. If there is none, it is a bug of ours.
            if damage := runtime.database.damage():
                raise runtime.database.damaged(damage[0][:200]) from error
            raise
        finally:
            context.assistance.close()
            record_spend(context, self.name)
        reply.notices = [*context.notices, *reply.notices]
        if caller.reply_tokens:
            reply.fit(caller.reply_tokens)
        return reply

    def within(self, context: Context, arguments: Mapping[str, Any]) -> Result:
        """Run it as part of another operation's call."""
        context.require(self.right, self.name)
        function: Callable[..., Result] = self.function
        return function(context, **self.validated(arguments))

    def _on_fresh_files(self, context: Context, arguments: dict[str, Any]) -> Result:
        """Call the function on an up-to-date vault, and again if a file changes under it."""
        function: Callable[..., Result] = self.function
        attempts = 0
        while True:
            try:
                # A new memory needs no document, and a large folder takes long to look through.
                _refresh_vaults(context, with_documents=self.right is not Right.CAPTURE)
            except VaultError as error:
                if self.needs_vault:
                    raise
                context.notice(str(error))
            try:
                return function(context, **arguments)
            except StaleFileError as stale:  # Nothing was changed, so it can start again.
                attempts += 1
                if attempts == _MOST_ATTEMPTS or not context.vault:
                    raise
                context.vault.mark_for_rereading(stale.path)

    def validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return validated(self.name, self.input, [each.name for each in self.parameters], arguments)


def validated(
    name: str, model: type[BaseModel], names: list[str], arguments: Mapping[str, Any]
) -> dict[str, Any]:
    # Assistants send null for what they mean to leave out.
    given = {k: v for k, v in arguments.items() if v is not None or k not in names}
    try:
        valid = model.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(f"{name}: {describe(error, names)}") from None
    return {field: getattr(valid, field) for field in valid.model_fields_set}


class operation(Declaration):  # noqa: N801 - it is used as a decorator.
    """Declare an operation. Its docstring is its description, and each parameter is
    `Annotated[type, "description"]`; those before the `*` are the CLI's arguments."""

    def __call__(
        self, function: Callable[Concatenate[Context, Arguments], Result]
    ) -> Operation[Arguments, Result]:
        declared = Operation(function=function, **vars(self))
        REGISTRY[declared.name] = declared
        return declared


def _refresh_vaults(context: Context, *, with_documents: bool) -> None:
    vaults = context.runtime.vaults
    if context.caller.vault and context.principal.name == OWNER:
        vaults.attach(context.namespace, Path(context.caller.vault), context.runtime.database)
    for vault in filter(None, map(vaults.of, context.readable)):
        from openbrain.core.vault_refresh import refresh_for_call

        refresh_for_call(context, vault)
    if with_documents and context.runtime.may_follow_documents:
        from openbrain.core import source_refresh

        source_refresh.refresh_for_call(context)


def _parameter(name: str, hint: Any, default: Any, is_positional: bool) -> Parameter:
    assert get_origin(hint) is Annotated, f"{name} needs a description"
    return Parameter(name, hint, hint.__metadata__[-1], default, is_positional)


def _public(python_name: str) -> str:
    """The name without the underscore by which `global_` and `import_` avoid a keyword."""
    return python_name.removesuffix("_")
