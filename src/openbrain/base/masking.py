"""Finding secrets in text, and replacing each with a label.

A pattern needs a vendor's prefix or a telling context: hashes and ids are worth remembering, so
looking random is not enough. Every pattern runs in linear time.
"""

from __future__ import annotations

import re
from collections import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_START = r"(?<![A-Za-z0-9_-])"
_HAS_DIGIT = r"(?=[^\s\"']{0,80}\d)"
_PLACEHOLDER = r"[<{\[]|\$[{(]|\$[A-Z0-9_]{1,80}\b|\*\*\*"
_CALL = r"[A-Za-z0-9]{0,40}[._][\w.]{1,80}+[(\[]"

# Where a pattern has a group called `secret`, the text around that group stays.
_PATTERNS = {
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S])*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n)++[A-Za-z0-9+/=]{16,}+)++)"
    ),
    "Anthropic key": _START + r"sk-ant-[\w-]{16,}",
    "OpenAI key": _START + rf"sk-(?:(?:proj|svcacct|admin|or)-[\w-]{{20,}}|{_HAS_DIGIT}"
    r"(?=[\w-]{0,60}?[A-Za-z0-9]{16})[\w-]{20,}|[A-Za-z0-9]{32,})",
    "GitHub token": _START + r"(?:gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{22,})",
    "GitLab token": _START + r"gl(?:pat|rt|dt)-[\w-]{20,}",
    "AWS key": _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "Google key": _START + r"(?:AIza[\w-]{30,}|ya29\.[\w-]{20,}|GOCSPX-[\w-]{20,})",
    "Slack token": _START + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}",
    "webhook": (
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"
    ),
    "Stripe key": _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "API token": _START + r"(?:(?:hf|npm|gsk|sbp|shpat|dop_v1|lin_api|ntn|obr)_[A-Za-z0-9]{30,}"
    r"|sb_secret_[\w-]{20,}|xai-[A-Za-z0-9]{40,}|pypi-AgE[\w-]{40,}|SG\.[\w-]{16,}+\.[\w-]{30,}"
    r"|AGE-SECRET-KEY-1[A-Z0-9]{50,}|\d{8,10}:AA[\w-]{33})",
    "JWT": _START + r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",
    # People paste passwords that hold "/" and "@"; digits before a path are a port.
    "URL password": (
        rf"://[^\s:/@\[]{{0,128}}:(?!\d{{1,5}}[/?#]|{_PLACEHOLDER})"
        r"(?P<secret>[^\s@]{1,256}+(?:@[^\s@/?]{0,64}+(?=@)){0,4})@(?=[\w\[])"
    ),
    "bearer token": rf"(?i:\bbearer|authorization: basic) {_HAS_DIGIT}"
    r"(?P<secret>[\w.~+/=-]{16,})",
    # As shells take them: --password X, -u name:X, mysql -pX and DB_PASS=X.
    "password": (
        r"(?:--(?:passw(?:or)?d|(?:[a-z]{1,10}-)?(?:token|secret)|api-key) "
        r"|\bcurl [^\n]{0,200}?(?:-u|--user) [^\s:]{1,80}:"
        r"|\bmysql(?:dump)? [^\n]{0,100}?(?<= )-p|[A-Z]_(?:PASS|PWD|KEY)=)"
        rf"[\"']?(?!{_PLACEHOLDER}|[/~-]){_HAS_DIGIT}(?P<secret>[^\s\"']{{8,200}})"
    ),
    "secret": (
        r"(?i:passw(?:or)?d|secret(?:[_-]access)?(?:[_-]?key)?|(?:api|account)[_-]?key"
        r"|token(?!: [a-z]{1,20}(?:-[a-z]{1,20}){1,5}-\d{1,4}\b))"  # Not a design token.
        rf"[\"']?[ \t]{{0,3}}[:=][ \t]{{0,3}}[\"']?(?!{_PLACEHOLDER}|[/~]|https?:|{_CALL})"
        rf"{_HAS_DIGIT}(?=[^\s\"']{{0,80}}[A-Za-z])"
        r"(?P<secret>(?:(?![&;]\w{1,40}=)[^\s\"']){8,4096}(?<![.,;]))"
    ),
}
# A pattern cannot match without one of these, in lower case. Compiling them all would double the
# time that a hook takes, and most texts need none.
_TRIGGERS = {
    "private key": "-----begin",
    "Anthropic key": "sk-ant-",
    "OpenAI key": "sk-",
    "GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab token": "glpat- glrt- gldt-",
    "AWS key": "akia asia",
    "Google key": "aiza ya29. gocspx-",
    "Slack token": "xox xapp-",
    "webhook": "/services/ /webhooks/",
    "Stripe key": "k_live_ k_test_ whsec_",
    "API token": "hf_ npm_ gsk_ sbp_ shpat_ dop_v1_ lin_api_ ntn_ sb_secret_ "
    "obr_ xai- pypi- sg. age-s :aa",
    "JWT": "eyj",
    "URL password": "://",
    "bearer token": "bearer basic",
    "secret": "passw secret key token",
    "password": "--passw token secret --api-key curl mysql _pass= _pwd= _key=",
}
_TRIGGER_AND_LABEL = [
    (trigger, label) for label, triggers in _TRIGGERS.items() for trigger in triggers.split()
]
_SECRET_KEY = (
    r"(?i)(?:passw(?:or)?d|secret(?:_access)?(?:_?key)?|api[_-]?key|token|(?-i:_PASS|_PWD|_KEY))$"
)
_SHORTEST_SECRET = 8


class Secret:
    def __init__(self, start: int, end: int, label: str) -> None:
        self.start, self.end, self.label = start, end, label
        self.mask = f"[masked {label}]"


def find_secrets(text: str) -> list[Secret]:
    """The secrets in the text, in order, and none overlapping another."""
    if len(text) < _SHORTEST_SECRET:
        return []
    lower = text.lower()
    matches = [
        Secret(*match.span("secret" if "secret" in match.re.groupindex else 0), label)
        for label in {label: None for trigger, label in _TRIGGER_AND_LABEL if trigger in lower}
        for match in re.finditer(_PATTERNS[label], text, re.ASCII)
    ]
    found: list[Secret] = []
    for each in sorted(matches, key=lambda each: each.start):
        if found and each.start < found[-1].end:
            found[-1].end = max(found[-1].end, each.end)
        else:
            found.append(each)
    return found


class Masker:
    """Masks any number of values, and counts what it found by label."""

    def __init__(self) -> None:
        self.found: Counter[str] = Counter()

    def text(self, text: str) -> str:
        pieces, position = [], 0
        for secret in find_secrets(text):
            self.found[secret.label] += 1
            pieces += [text[position : secret.start], secret.mask]
            position = secret.end
        return "".join([*pieces, text[position:]])

    def value(self, value: Any) -> Any:
        """Mask every string inside a JSON-like value."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {self.text(key): self._entry(key, item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.value(item) for item in value)
        return value

    def _entry(self, key: str, item: Any) -> Any:
        if isinstance(item, str) and re.search(_SECRET_KEY, key):
            return self.text(f"secret={item}").removeprefix("secret=")
        return self.value(item)
