"""Whether any regular expression or parser takes more than linear time on hostile input.

python benchmarks/linear.py [PATTERN FOR THE NAMES]

It doubles each input and reports the ratio of the times: 2 is linear and 4 is quadratic. It exits
non-zero if any ratio is over 3. Patterns are found in the source, and their inputs are derived from
them.
"""

import ast
import gc
import io
import re
import signal
import sys
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from re import _parser
from typing import Any, NamedTuple

import openbrain
from openbrain.base import masking, sentences
from openbrain.base.errors import BrainError
from openbrain.base.transcripts.transcript import Transcript
from openbrain.doors.web import markup
from openbrain.formats.chat_exports import stream_array
from openbrain.formats.csv_rows import read_csv
from openbrain.formats.json_rows import read_json
from openbrain.language import deadlines, statements, to_dos
from openbrain.markdown import checkboxes, links, merge, syntax, templates
from openbrain.search import analyse, passages

SOURCE = Path(openbrain.__file__).parent
FIRST_LENGTH, LAST_LENGTH = 2_000, 128_000
WORST_RATIO = 3
QUICK_SECONDS = 0.002  # Anything shorter is noise.
LONG_SECONDS = 0.3
PATIENCE_SECONDS = 5

_METHODS = {"match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split"}
_CANDIDATES = "a 1A-_.\n\t/é"
_ENDINGS = ("\x01", "x")
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class Input(NamedTuple):
    start: str
    repeated: str
    end: str = ""

    def of(self, length: int) -> str:
        return self.start + self.repeated * (length // len(self.repeated)) + self.end


class Subject(NamedTuple):
    name: str
    run: Callable[[str], object]
    inputs: list[Input]
    most_doubled: int  # Of those that are slowest at the first length.


def patterns() -> Iterator[tuple[str, re.Pattern[str] | None, set[str]]]:
    """Yield each pattern in the source, with the methods that it is used through.

    None stands for one made at run time.
    """
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(SOURCE.rglob("*.py"))}
    uses: dict[tuple[Path | None, str], set[str]] = defaultdict(set)
    for path, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and node.attr in _METHODS:
                name = ast.unparse(node.value)
                uses[path if name.startswith("_") else None, name].add(node.attr)
    for path, tree in trees.items():
        calls = [node for node in ast.walk(tree) if _is_call_of_re(node)]
        if not calls:
            continue
        parts = path.relative_to(SOURCE).with_suffix("").parts
        module = vars(import_module(".".join(("openbrain", *parts)).removesuffix(".__init__")))
        for name, value in module.items():
            methods = uses[path if name.startswith("_") else None, name] or {"search"}
            for pattern in _patterns_in(value):
                yield f"{'/'.join(parts)} {name}", pattern, methods
        held = {id(n) for top in tree.body if isinstance(top, ast.Assign) for n in ast.walk(top)}
        for call in (each for each in calls if id(each) not in held):
            yield f"{'/'.join(parts)}:{call.lineno}", _evaluated(call, module), {call.func.attr}
    for label, source in masking._PATTERNS.items():
        yield f"base/masking {label}", re.compile(source, re.ASCII), {"search"}


def _is_call_of_re(node: ast.AST) -> bool:
    called = ast.unparse(node.func) if isinstance(node, ast.Call) else ""
    return called.startswith("re.") and called[3:] in {"compile", *_METHODS}


def _patterns_in(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern):
        yield value
    elif type(value) in (list, tuple, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _patterns_in(item)


def _evaluated(call: ast.Call, module: dict[str, Any]) -> re.Pattern[str] | None:
    flags = [each for each in call.args[1:] if re.match(r"re\.[A-Z]", ast.unparse(each))]
    flags += [each.value for each in call.keywords if each.arg == "flags"]
    with suppress(NameError):
        return re.compile(*(eval(ast.unparse(each), module) for each in (call.args[0], *flags)))
    return None


def hostile_inputs(pattern: re.Pattern[str]) -> list[Input]:
    """Each repetition made long and then refused, and each start of a match said over and over."""
    found: dict[Input, None] = {}

    def example(items: Any, before: str) -> str:
        text = ""
        for (code, value), (following, _) in pairwise([*items, (None, None)]):
            text += piece(str(code), value, before + text)
            if before + text and not str(code) == str(following) == "LITERAL":
                found[Input("", before + text)] = found[Input("", f"{before}{text} ")] = None
        return text

    def piece(code: str, value: Any, before: str) -> str:
        if code.endswith("REPEAT"):
            least, _, body = value
            unit = example(body, before)
            units = _letters(str(body[0][0]), body[0][1])[:3] if len(body) == 1 else ""
            for each in filter(None, (unit, *units)):
                found.update(dict.fromkeys(Input(before, each, end) for end in _ENDINGS))
            return unit * least
        if code == "BRANCH":
            return [example(branch, before) for branch in value[1]][0]  # noqa: RUF015
        if code in ("SUBPATTERN", "ATOMIC_GROUP"):
            return example(value[3] if code == "SUBPATTERN" else value, before)
        if code.startswith("ASSERT"):
            inside = example(value[1], before)
            return inside if code == "ASSERT" and value[0] < 0 else ""
        return _letters(code, value)[:1]

    example(_parser.parse(pattern.pattern, pattern.flags), "")
    return list(found)


def _letters(code: str, value: Any) -> str:
    """Some characters that one element of a pattern matches."""
    if code == "LITERAL":
        return chr(value)
    if code == "RANGE":
        return chr(value[0]) + chr(value[1])
    if code in ("ANY", "NOT_LITERAL"):
        return "".join(each for each in _CANDIDATES if ord(each) != value)
    if code == "CATEGORY":
        sign = _CATEGORIES[str(value).rpartition("_")[2]]
        return "".join(re.findall(sign.upper() if "NOT" in str(value) else sign, _CANDIDATES))
    if code != "IN":
        return ""
    members = "".join(_letters(str(kind), each) for kind, each in value)
    is_negated = str(value[0][0]) == "NEGATE"
    return "".join(e for e in _CANDIDATES if e not in members) if is_negated else members


def parsers() -> Iterator[Subject]:
    def reading(reader: Callable[[Any], Iterator[Any]]) -> Callable[[str], object]:
        return lambda text: deque(reader(io.StringIO(text)), maxlen=0)

    def merging(text: str) -> object:
        sides = (text, f"a\n{text}b\n", text.replace("1", "2"))
        return merge.merged(*(each.encode() for each in sides))

    marks = ("a", " ", "\n", "a ", "A ", "Ab. ", "1", "[", "[[a]] ", "](", "`", "> ", "- ", "*a ")
    text = [Input("", each, "x") for each in (*marks, "<!--", "%%", "# a\n", "- a\n", "```\n")]
    tasks = [Input("- [ ] a", e, "é") for e in (" 📅 2024-01-01", " [repo:: ", " ", "🔁 a,", "`")]
    readers: dict[str, tuple[Callable[[str], object], list[Input]]] = {
        "markdown": (syntax.structure, text),
        "links": (partial(links.relinked, new_target=lambda _: "b", is_header=False), text),
        "checkboxes": (checkboxes.checkboxes_in, [*tasks, Input("", "- [ ] a\n")]),
        "merging": (merging, [Input("", each) for each in ("1\n", "- [ ] 1\n\n", "# 1\n")]),
        "templates": (
            partial(templates.filled, moment=datetime.now(UTC), title="T"),
            [Input("", each) for each in ("<%", "{{date:", "{{title}}")],
        ),
        "transcripts": (
            partial(Transcript().say, "user"),
            [Input("", e) for e in ("<system-reminder>", "<private>")],
        ),
        "masking": (masking.Masker().text, [Input("", e) for e in ("token=", "token=a1b2c3d4 ")]),
        "CSV": (
            reading(read_csv),
            [Input("text,ref\n", each) for each in ('"a\n', 'a","\n', "a,b\n", ",")],
        ),
        "JSON": (
            reading(read_json),
            [Input("[", each) for each in ('{"text": oops},\n', '{"text": "a"},', "[", '{"a":[1,')],
        ),
        "chat exports": (reading(stream_array), [Input("[", each) for each in ("{},", "[", '"')]),
        "web markup": (markup.markdown, text),
        "terms": (analyse.terms, text),
        "passages": (passages.split, text),
        "claims": (sentences.claim_spans, text),
        "deadlines": (
            partial(deadlines.deadline_in, said=datetime.now(UTC)),
            [*text, *(Input("", e) for e in ("last fri ", "1/", "the 3rd ", "in 2 "))],
        ),
        "to-dos": (
            partial(to_dos.labelled_to_dos_in, said=lambda _: datetime.now(UTC), is_file=False),
            [*text, *(Input("todo\n", e) for e in ("- a\n", "- a\n b\n", "- a\n\n", "\n"))],
        ),
        "statements": (partial(statements.statements, previous="1. One", sifter=None), text),
    }
    for name, (run, inputs) in readers.items():
        yield Subject(f"parser of {name}", run, inputs, len(inputs))


def seconds(run: Callable[[str], object], text: str) -> float:
    syntax.structure.cache_clear()
    checkboxes.read.cache_clear()
    gc.collect(0)
    signal.alarm(PATIENCE_SECONDS)
    start = time.process_time()
    with suppress(BrainError, TimeoutError):
        run(text)
    signal.alarm(0)
    return time.process_time() - start


def worst(subject: Subject) -> tuple[float, float, int, Input]:
    """The subject's worst ratio of growth, with the time, length and input that gave it."""
    timed = sorted((seconds(subject.run, each.of(FIRST_LENGTH)), each) for each in subject.inputs)
    return max(_growth(subject.run, each) for _, each in timed[-subject.most_doubled :])


def _growth(
    run: Callable[[str], object], hostile: Input, long: float = LONG_SECONDS
) -> tuple[float, float, int, Input]:
    """The ratio by which the time grows when the input doubles, with the last time and length.

    It is taken over two doublings, as a single one is at the mercy of the processor's caches.
    """
    length, times = FIRST_LENGTH // 2, []
    while len(times) < 3 or (length < LAST_LENGTH and times[-1] < long):
        length *= 2
        times.append(seconds(run, hostile.of(length)))
        if times[-1] > PATIENCE_SECONDS / 4 and len(times) < 3:
            return float("inf"), times[-1], length, hostile
    ratio = (max(times[-1], QUICK_SECONDS) / max(times[-3], QUICK_SECONDS)) ** 0.5
    return ratio, times[-1], length, hostile


def _runner(pattern: re.Pattern[str], methods: set[str]) -> Callable[[str], object]:
    if methods <= {"match", "fullmatch"}:
        return getattr(pattern, min(methods))
    return lambda text: deque(pattern.finditer(text), maxlen=0)


def _time_is_up(*_: object) -> None:
    raise TimeoutError


def main(wanted: str = "") -> None:
    signal.signal(signal.SIGALRM, _time_is_up)
    gc.disable()  # Its passes come when they will, and would blur the ratios.
    subjects = list(parsers())
    for name, pattern, methods in patterns():
        if pattern is None:
            print(f"      made at run time  {name}")
        elif isinstance(pattern.pattern, str):
            inputs = hostile_inputs(pattern) or [Input("", "a")]
            subjects.append(Subject(name, _runner(pattern, methods), inputs, 3))
    chosen = [each for each in subjects if re.search(wanted, each.name)]
    too_slow = 0
    for subject in chosen:
        ratio, took, length, hostile = worst(subject)
        if ratio > WORST_RATIO:  # It may be noise, or a bounded repeat that has yet to level off.
            ratio, took, length, hostile = _growth(subject.run, hostile, 4 * LONG_SECONDS)
        if ratio > WORST_RATIO:
            too_slow += 1
        print(f"{ratio:4.1f} {took:6.3f} s {length:8,}  {subject.name}  {tuple(hostile)!r:.70}")
    print(f"{too_slow} of {len(chosen)} take more than linear time.")
    sys.exit(bool(too_slow))


if __name__ == "__main__":
    main(*sys.argv[1:])
