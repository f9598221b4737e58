"""What a check of the doctor's yields."""

from collections.abc import Callable
from typing import Literal, NamedTuple, get_args

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Finding(NamedTuple):
    severity: Severity
    rule: str
    message: str
    path: str | None = None
    repair: Callable[[], object] | None = None  # Only one that loses nothing and needs no choice.
    repair_by_name: Callable[[], object] | None = None  # One that needs its rule to be named.
