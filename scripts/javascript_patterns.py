"""Translate Python's regular expressions into JavaScript's, so that both clients mask alike."""

import itertools
import re
from re import _parser  # type: ignore[attr-defined]
from typing import Any

# As re.ASCII has them; JavaScript's own \s is wider.
_CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_SPACE": r"\t-\r ",
    "CATEGORY_NOT_SPACE": r"\0-\x08\x0e-\x1f!-\u{10ffff}",
}
_ANCHORS = {"AT_BOUNDARY": r"\b", "AT_END": r"(?=\n?$)"}


class Dialect:
    """A Python pattern for Node 20, which has neither possessive repeats nor scoped flags."""

    def __init__(self, pattern: str) -> None:
        parsed = _parser.parse(pattern, re.ASCII)
        self._groups = {number: name for name, number in parsed.state.groupdict.items()}
        self._possessives = itertools.count()
        self.source = self._sequence(parsed, parsed.state.flags)

    def _sequence(self, nodes: Any, flags: int) -> str:
        return "".join(self._node(str(kind), value, flags) for kind, value in nodes)

    def _node(self, kind: str, value: Any, flags: int) -> str:
        match kind, value:
            case "LITERAL", code if flags & re.IGNORECASE and chr(code).isalpha():
                return f"[{chr(code).lower()}{chr(code).upper()}]"
            case "LITERAL", code:
                return _escaped(code)
            case "NOT_LITERAL", code:
                return f"[^{_class_member('LITERAL', code, flags)}]"
            case "IN", members:
                return f"[{''.join(_class_member(str(k), v, flags) for k, v in members)}]"
            case "AT", anchor:
                return _ANCHORS[str(anchor)]
            case "BRANCH", (_, choices):
                return f"(?:{'|'.join(self._sequence(each, flags) for each in choices)})"
            case "SUBPATTERN", (number, added, removed, nodes):
                inside = self._sequence(nodes, (flags | added) & ~removed)
                return f"(?<{self._groups[number]}>{inside})" if number in self._groups else inside
            case "ASSERT" | "ASSERT_NOT", (direction, nodes):
                side = "<" if direction < 0 else ""
                sign = "=" if kind == "ASSERT" else "!"
                return f"(?{side}{sign}{self._sequence(nodes, flags)})"
            case "MAX_REPEAT", repeat:
                return self._repeat(repeat, flags)
            case "MIN_REPEAT", repeat:
                return f"{self._repeat(repeat, flags)}?"
            case "POSSESSIVE_REPEAT", repeat:  # What a lookahead has matched is never given back.
                name = f"held{next(self._possessives)}"
                return rf"(?=(?<{name}>{self._repeat(repeat, flags)}))\k<{name}>"
        raise ValueError(f"A masking pattern uses {kind}. Teach Dialect to translate it.")

    def _repeat(self, repeat: tuple[int, int, Any], flags: int) -> str:
        least, most, nodes = repeat
        inside = self._sequence(nodes, flags)
        is_atom = len(nodes) == 1 and str(nodes[0][0]) in ("LITERAL", "IN", "BRANCH")
        bounds = f"{{{least},{'' if most == _parser.MAXREPEAT else most}}}"
        return (inside if is_atom else f"(?:{inside})") + bounds


def _class_member(kind: str, value: Any, flags: int) -> str:
    if kind == "NEGATE":
        return "^"
    if kind == "CATEGORY":
        return _CATEGORIES[str(value)]
    ends = value if kind == "RANGE" else (value,)
    member = "-".join(r"\-" if code == ord("-") else _escaped(code) for code in ends)
    has_cases = flags & re.IGNORECASE and all(chr(code).isalpha() for code in ends)
    return member.lower() + member.upper() if has_cases else member


def _escaped(code: int) -> str:
    if not chr(code).isprintable():
        return rf"\u{{{code:x}}}"
    if chr(code) in r"^$\.*+?()[]{}|/":
        return rf"\{chr(code)}"
    return chr(code)
