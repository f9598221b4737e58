"""An edit changes the bytes that it means, and no others."""

from datetime import date

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from openbrain import ConflictError, InvalidInputError
from openbrain.domain.recurrence import next_instance
from openbrain.domain.task import PRIORITIES, Task
from openbrain.markdown import checkboxes, frontmatter, sections, syntax
from openbrain.markdown.document import Document
from openbrain.markdown.links import links_in
from openbrain.markdown.merge import merged
from openbrain.markdown.moments import formatted

TOKEN = "ghp_" + "a1B2" * 9
LINES = st.sampled_from(
    ["", "plain", "café ☕", "- [ ] task", "  indented  ", "---", f"key {TOKEN} end"]
)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
ENTRIES = {
    "zip": "zip: 02134\n",
    "version": "version: 1.10   # keep me\n",
    "quoted": "quoted: 'it''s'\n",
    "empty": "empty: # why\n",
    "list": 'list:\n  - a  # first\n  # between\n  - "[[B]]"\n',
    "tight": "tight:\n- x\n- y\n",
    "flow": "flow: [007, 'b']\n",
    "block": "block: |\n  one\n\n  two\n",
    "nested": "nested:\n  inner: no\n",
    "日付": "日付: 2024-01-01\n",
}
SCALARS = st.one_of(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12),
    st.sampled_from(["no", "02134", "1.10", "a: b", "#x", "[[A]]", "- a", "null"]),
    st.integers(-5, 10**6),
    st.booleans(),
    st.sampled_from([4.0, 48.858372]),
)
BLOCKS = st.sampled_from(
    [
        *("text", "# Title", "## Log", "- item", "Under\n---", "    ## Log", "%%\n## Log\n%%"),
        *("```\n## Log\n- [ ] fenced\n```", "~~~~\n```\n## Log", "- a\n  ```\n  open"),
    ]
)


@given(st.lists(st.tuples(LINES, ENDINGS), min_size=1, max_size=8), st.data())
def test_a_new_line_leaves_every_other_byte(lines, data):
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
    real = "".join(line + ending for line, ending in lines)
    document = Document("n.md", real.encode(encoding))
    assert TOKEN not in document.text
    assert document.with_text(document.text) == real.encode(encoding)

    shown = document.text.split("\n")
    shown.insert(data.draw(st.integers(0, len(shown) - 1)), "NEW")
    after = document.with_text("\n".join(shown)).decode(encoding)
    assert real in [after.replace(f"NEW{ending}", "") for ending in ("\n", "\r\n", "\r")]


@given(st.binary(max_size=40))
def test_any_bytes_come_back_as_they_were(data):
    document = Document("n.md", data)
    assert document.with_text(document.text) == data
    assert "\0" not in document.text.encode().decode()


def test_a_masked_span_can_be_edited_around_but_not_over():
    document = Document("n.md", f"- [ ] rotate {TOKEN} soon\n".encode())
    ticked = document.text.replace("[ ]", "[x]").replace("soon", "now")
    assert document.with_text(ticked) == f"- [x] rotate {TOKEN} now\n".encode()
    with pytest.raises(ConflictError, match="overwrite a masked secret"):
        document.with_text("- [ ] rotate soon\n")


def test_a_file_that_cannot_hold_the_new_text_is_refused():
    document = Document("n.md", "caf\xe9\n".encode("cp1252"))
    assert document.with_text("café\nthé\n") == b"caf\xe9\nth\xe9\n"
    with pytest.raises(ConflictError, match="Save it as UTF-8"):
        document.with_text("café ✅\n")


@given(
    st.lists(st.sampled_from(sorted(ENTRIES)), unique=True),
    st.sampled_from([*ENTRIES, "new", "a: b"]),
    st.one_of(SCALARS, st.lists(SCALARS, max_size=3), st.just(frontmatter.REMOVE)),
)
def test_a_frontmatter_change_touches_its_own_key_only(keys, key, value):
    header = "---\n# top\n" + "".join(ENTRIES[each] + "# after\n" for each in keys) + "---\n"
    after = frontmatter.updated(header, {key: value})
    assert all(ENTRIES[each] in after for each in keys if each != key)
    assert after.count("# after") == len(keys)
    loaded = yaml.safe_load(after[4:-4]) or {}
    assert loaded.get(key, frontmatter.REMOVE) == value


def test_frontmatter_edits_are_as_small_as_they_can_be():
    header = "---\n" + ENTRIES["version"] + ENTRIES["list"] + ENTRIES["flow"] + "---\n"
    assert frontmatter.read(header) == {
        "version": "1.10",
        "list": ["a", "[[B]]"],
        "flow": ["007", "b"],
    }
    after = frontmatter.updated(
        header, {"version": 2, "list": ["a", "[[B]]", "c"], "flow": ["007"]}
    )
    assert after == header.replace("1.10", "2").replace('"\n', '"\n  - c\n').replace(", 'b'", "")
    as_json = frontmatter.updated(
        '---\n{"a": 1,\n "b": 2}\n---\n', {"a": frontmatter.REMOVE, "c": "x"}
    )
    assert as_json == '---\n{"b": 2, "c": "x"}\n---\n'


@pytest.mark.parametrize(
    "source",
    [
        "a: [",
        "just words",
        "a: *nothing",
        "a: " + "[" * 5000,
        "a: &a [x, x]\n" + "".join(f"k{n}: &a [*a, *a, *a]\n" for n in range(40)),
    ],
    ids=range(5),
)
def test_broken_yaml_is_reported(source):
    with pytest.raises(frontmatter.BrokenError):
        frontmatter.read(f"---\n{source}\n---\n")


@given(st.lists(BLOCKS, max_size=5, unique=True), st.sampled_from([None, "Log", "Missing"]))
def test_an_append_never_lands_in_code_and_removes_nothing(blocks, heading):
    body = "\n\n".join(blocks)
    after = sections.appended(body, "- [ ] the new one", heading)
    (box,) = [e for e in checkboxes.checkboxes_in(after) if e.task.text == "the new one"]
    over = [each.title for each in syntax.structure(after).headings if each.line < box.number]
    assert not heading or over[-1] == heading
    remaining = iter(after.split("\n"))
    assert all(line in remaining for line in body.split("\n") if body)


def test_an_ambiguous_heading_or_passage_is_refused():
    body = "# A\n## Log\nx x\n# B\n## Log\n```\nonly here\n```"
    with pytest.raises(InvalidInputError, match="'A > Log'; 'B > Log'"):
        sections.appended(body, "y", "Log")
    assert sections.appended(body, "y", "B > Log").endswith("```\n\ny")
    with pytest.raises(InvalidInputError, match="more than once"):
        sections.places_of(body, "x", everywhere=False, in_code=False)
    with pytest.raises(ConflictError, match="only inside a code block"):
        sections.places_of(body, "only here", everywhere=False, in_code=False)


def test_tags_and_links_are_read_as_obsidian_reads_them():
    body = (
        "#café #a/b #2024 x#no `#code` %%#hidden%% $$ #math $$\n"
        "[[A]] [[d/B.md|label]] ![[C#H#S]] | [[D\\|x]] | [[#own]] [t](My%20Note.md#h) "
        "[t](<E (1).md>) [web](https://example.com/x.md) `[[F]]`\n```\n[[G]] #fenced\n```"
    )
    assert syntax.tags_in(body) == ["café", "a/b"]
    assert [e.target for e in links_in(body)] == ["A", "d/B.md", "C", "D", "My Note.md", "E (1).md"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("+ [X] a", {"status": "done"}),
        ("12) [-] a ❌ 2024-01-02", {"status": "cancelled", "cancelled": date(2024, 1, 2)}),
        ("> > * [/] a 🔺", {"status": "in_progress", "priority": "highest"}),
        ("\t- [?] a 📅\ufe0f\xa02024-01-02 ^block", {"due": date(2024, 1, 2)}),
        ("- [ ] a 🆔 x1 ⛔ b,c 🏁 keep ⏳ 2024-01-02", {"scheduled": date(2024, 1, 2)}),
        (
            "- [ ] a  [priority:: low], (repeat:: every day)",
            {"priority": "low", "recurrence": "every day"},
        ),
        ("- [ ] a 📅 2024-02-31", {}),
    ],
)
def test_every_form_of_checkbox_is_read(line, expected):
    assert [each.task for each in checkboxes.checkboxes_in(line)] == [Task(text="a", **expected)]


TASKS = st.builds(
    Task,
    text=st.sampled_from(["call Ana", "fix `📅 2020-01-01` #bug", "[[Plan]] lesen"]),
    status=st.sampled_from(["open", "in_progress", "blocked", "done", "cancelled"]),
    priority=st.sampled_from(PRIORITIES),
    assignee=st.sampled_from([None, "Ana Lima"]),
    recurrence=st.sampled_from([None, "every 2 weeks on Monday, Friday"]),
    **dict.fromkeys(("due", "scheduled", "done"), st.none() | st.dates(date(2000, 1, 1))),
)


@given(
    st.sampled_from(["- [ ] x", "> 1. [!] x 🆔 q1 ^b1", "- [ ] x  [id:: q1]  [due:: 2020-01-01]"]),
    TASKS,
    TASKS,
)
def test_a_rewritten_checkbox_says_what_was_meant(start, first, second):
    line = checkboxes.rewritten(checkboxes.rewritten(start, first), second)
    assert checkboxes.read(line) == second
    assert checkboxes.rewritten(line, second) == line
    assert ("q1" in line, line.endswith("^b1")) == ("q1" in start, start.endswith("^b1"))


@pytest.mark.parametrize(
    ("rule", "following"),
    [
        ("every day", "2025-02-01"),
        ("every 2 weeks", "2025-02-14"),
        ("every other week on Tuesday, Friday", "2025-02-11"),
        ("every weekday", "2025-02-03"),
        ("every Sunday", "2025-02-02"),
        ("every month", "2025-02-28"),
        ("every month on the 31st", "2025-03-31"),
        ("every month on the last", "2025-02-28"),
        ("every month on the 2nd last Friday", "2025-02-21"),
        ("every April and December on the 1st and 24th", "2025-04-01"),
        ("every 10 days when done", "2025-06-11"),
    ],
)
def test_recurrence(rule, following):
    task = Task(text="a", recurrence=rule, due=date(2025, 1, 31), start=date(2025, 1, 29))
    new = next_instance(task, today=date(2025, 6, 1))
    assert (str(new.due), (new.due - new.start).days) == (following, 2)


@pytest.mark.parametrize(
    "rule", ["sometimes", "every", "every 0 days", "every blue moon", "every February on the 30th"]
)
def test_a_recurrence_that_never_comes_is_an_error(rule):
    with pytest.raises(InvalidInputError, match="as a recurrence"):
        next_instance(Task(text="a", recurrence=rule), date(2025, 6, 1))


def test_moment_formats():
    assert (
        formatted(date(2025, 3, 2), "YYYY/MM-MMM/[Week] ww/ddd, Do")
        == "2025/03-Mar/Week 10/Sun, 2nd"
    )


def merge(base, ours, theirs):
    result = merged(base and base.encode(), ours.encode(), theirs.encode())
    return result and result.decode()


def test_a_merge_knows_headers_logs_and_tasks():
    base = "---\ntags: [a]\nn: 1\n---\n- [ ] one\n- [ ] two\n\n## Log\n- 09:00 start\n"
    ours = (
        "---\ntags: [a, b]\nn: 1\n---\n- [x] one ✅ 2025-01-02\n- [ ] two\n\n## Log\n- 09:00 "
        "start\n- 11:00 ours\n"
    )
    theirs = (
        "---\ntags: [c]\nn: 2\n---\n- [ ] one 📅 2025-01-05\n- [x] two\n- [ ] three\n\n## "
        "Log\n- 09:00 start\n- 10:00 theirs\n"
    )
    assert merge(base, ours, theirs) == (
        "---\ntags: [b, c]\nn: 2\n---\n- [x] one 📅 2025-01-05 ✅ 2025-01-02\n- [x] two\n- [ ] "
        "three\n"
        "\n## Log\n- 09:00 start\n- 10:00 theirs\n- 11:00 ours\n"
    )


def test_a_recurring_task_ticked_on_both_machines_recurs_once():
    base = "- [ ] water 🔁 every day 📅 2025-01-01\n"
    ticked = (
        "- [ ] water 🔁 every day 📅 2025-01-02\n- [x] water 🔁 every day 📅 2025-01-01 ✅ "
        "2025-01-0{}\n"
    )
    assert merge(base, ticked.format(2), ticked.format(1)) == ticked.format(1)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("a\n", "b\n", "c\n"),
        ("a\nb\n", "b\n", "A\nb\n"),
        ("---\nk: 1\n---\n", "---\nk: 2\n---\n", "---\nk: 3\n---\n"),
        ("- [ ] pay rent\n", "- [x] pay rent\n", "- [ ] call mum\n- [ ] pay the rent\n"),
        (None, "One note\n", "Another\n"),
    ],
)
def test_a_real_conflict_is_not_merged(base, ours, theirs):
    assert merge(base, ours, theirs) is None


@given(
    st.integers(0, 6),
    st.lists(st.integers(0, 6), max_size=3),
    st.lists(st.integers(0, 6), max_size=3),
)
def test_a_merge_of_additions_loses_and_doubles_nothing(length, our_places, their_places):
    base = [f"- line {n}\n" for n in range(length)]
    sides = [list(base), list(base)]
    for side, name, places in zip(sides, "xy", (our_places, their_places), strict=True):
        for number, place in enumerate(places):
            side.insert(place, f"- {name}{number}\n")
    result = merged(*("".join(each).encode() for each in (base, *sides))).decode()
    assert sorted(result.splitlines(keepends=True)) == sorted({*sides[0], *sides[1]})


def test_additions_in_one_place_stay_whole_and_under_their_headings():
    ours, theirs = (f"x\n\n## {name}\n\n```\n{name}\n```\n" for name in ("Alice", "Bob"))
    assert merge("x\n", ours, theirs) == ours + theirs[2:]
    day = "# Day\n\n## Focus\n{}\n## Log\n\n- {}\n\n## Notes\n"
    assert merge(
        None, day.format("", "10:00 a"), day.format("\nShip it\n", "09:00 b")
    ) == day.format("\nShip it\n", "09:00 b\n- 10:00 a")


def test_a_merge_copies_what_it_does_not_understand():
    theirs = "---\na: 1\n# private\nzip: 02134\npublish: False\n---\n- [!] a 🆔 abc ^blk\n"
    assert merge(
        "---\na: 1\n---\n- [ ] a\n", "---\na: 2\n---\n- [ ] a 📅 2027-01-01\n", theirs
    ) == (theirs.replace("a: 1", "a: 2").replace("abc", "abc 📅 2027-01-01"))


def test_a_new_goal_leaves_tasks_and_subheadings():
    body = "## Goal\n\nold\n\n- [ ] own\n\n### Milestones\n\n- [ ] m1\n\n## Log"
    assert sections.with_section(body, "Goal", "new") == body.replace("old", "new")
