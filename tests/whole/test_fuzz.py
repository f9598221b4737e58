"""Whatever a parser is given, it answers or refuses in our own words.

FUZZ_EXAMPLES=5000 searches further.
"""

import io
import json
import os
import re
import uuid
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, date, datetime

import pytest
from hypothesis import HealthCheck, assume, example, given, reject, settings
from hypothesis import strategies as st

from openbrain import Brain
from openbrain.base.errors import BrainError, InvalidInputError
from openbrain.base.transcripts.lines import read_line
from openbrain.base.transcripts.transcript import Transcript
from openbrain.domain.memory import Memory
from openbrain.domain.progress import silent
from openbrain.domain.recurrence import next_instance
from openbrain.domain.task import Task
from openbrain.domain.time import parse_day_ahead, parse_period, parse_recorded
from openbrain.formats.csv_rows import read_csv
from openbrain.formats.inputs import open_input
from openbrain.formats.systems.translation import Options
from openbrain.markdown import checkboxes, frontmatter, links, notes, sections, templates
from openbrain.markdown.document import Document
from openbrain.markdown.layout import Layout
from openbrain.markdown.merge import merged
from openbrain.search.analyse import query_terms, terms
from openbrain.search.periods import named_period
from support.helpers import claude_turn, codex_turn

NOW = datetime(2025, 6, 18, 12, tzinfo=UTC)
ID = "00000001-0000-4000-8000-000000000000"

fuzzed = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 50)), suppress_health_check=list(HealthCheck)
)


@contextmanager
def unless_refused(error):
    """Lets an example be refused. Hypothesis fails a test in which all of them are."""
    try:
        yield
    except error:
        reject()


def made_of(pieces, most=25):
    """Random text seldom gets past a parser's first line, so it is mixed with real syntax."""
    known = st.sampled_from(pieces.split("¦"))
    return st.lists(st.one_of(known, known, known, st.text(max_size=2)), max_size=most).map("".join)


MARKDOWN = made_of(
    "\n¦\n¦\n\n¦ ¦\t¦    ¦\r¦a¦# ¦## Log¦```¦~~~"
    "¦`¦---¦===¦> ¦- ¦1. ¦\n- [ ] ¦\n- [x] a¦[[¦]]¦|¦#¦](¦)"
    "¦<¦%%¦<!--¦-->¦$$¦ 📅 2024-01-31¦ 📅 2024-13-45"
    "¦🔁 every day¦⏫¦[due:: 2024-01-01]¦[repo:: a]¦ ^id"
    "¦\x0b¦\x85¦\u2028¦\xa0¦{{title}}¦{{date:¦}}¦⦃9⦄¦[a]: b.md"
)
YAML = made_of(
    "\n¦\n¦  ¦\ntitle: ¦\ntags: ¦\ncreated: ¦\nvalid_until: ¦\nsupersedes: "
    "¦\nbrain_details: ¦a: ¦- ¦[¦]¦é😀¦\x85¦⦃9⦄¦a"
    '¦{¦}¦, ¦"¦\'¦ # c¦&a ¦*a¦|¦>¦? ¦!!set ¦1e+99¦0001-01-01¦9999-12-31¦"\\ud83d"¦"\\0"',
    most=8,
)
NOTES = st.one_of(MARKDOWN, st.builds("---\n{}\n---\n{}".format, YAML, MARKDOWN))
DATES = made_of(
    "2024¦0001¦9999¦0¦1¦12¦31¦99999999999¦-¦/¦.¦:¦ ¦ ¦T¦Z¦+¦+99:00¦march¦friday¦last ¦next "
    "¦in ¦ ago¦ days¦ years¦Q4 ¦pm¦UTC¦²¦٣¦e9¦nan¦end of ¦this ",
    most=7,
)
RULES = made_of(
    "2 ¦0 ¦99999999999 ¦² ¦other ¦day ¦weeks ¦month ¦year ¦on ¦last ¦5th ¦monday ¦march ¦when done",
    5,
)
ODD_VALUES = st.sampled_from(
    [
        *(None, True, -1, 10**30, 1.5, float("inf"), "", " ", "x", "\0", "\ud83d", "é" * 600, ID),
        *("0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "{", '{"a"', "[1]", "user"),
        *([], [None], [[]], [{}], [1], ["x"], {}, {"a": None}, {"text": []}),
    ]
)
STAMP = "2024-03-13T10:00:00Z"
TIMES = dict.fromkeys(("created_at", "valid_from", "updated_at"), STAMP)
MESSAGE = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}}
DOCUMENTS = {
    "row": {
        "text": "Hi",
        "tags": ["a"],
        "salience": 3,
        "metadata": {"a": 1},
        "details": {},
        **TIMES,
    },
    "export": {
        "id": ID,
        "number": 1,
        "text": "Hi",
        "kind": "task",
        "details": {"status": "open"},
        "links": [["related", ID]],
        "uses": {"times": 1, "last_at": STAMP},
        **TIMES,
        "history": [{"change": {"id": "c", "action": "capture", "actor": "a"}}],
        "openbrain": 1,
    },
    "thoughts": {
        "id": ID,
        "raw_text": "Hi",
        "thought_type": "note",
        "topics": ["a"],
        "people": [],
        "action_items": ["Go"],
        "action_items_resolved": False,
        "supersedes_id": None,
        "salience": 3,
        "retrieval_count": 1,
        "metadata": {},
        "created_at": STAMP,
    },
    "tasks": {
        "id": ID,
        "title": "Go",
        "description": "",
        "status": "done",
        "priority": 1,
        **TIMES,
        "linked_thought_ids": [ID],
        "status_history": [{"status": "done", "at": STAMP}],
    },
    "chatgpt": {
        "id": ID,
        "title": "T",
        "create_time": 1710324000,
        "current_node": "m",
        "mapping": {"m": {"parent": None, "message": MESSAGE}},
    },
    "claude": {
        "uuid": ID,
        "name": "T",
        "created_at": STAMP,
        "chat_messages": [{"uuid": "m", "sender": "human", "text": "Hi", "content": []}],
    },
    "claude-code": json.loads(claude_turn("assistant", "Hi", cwd="/gone", uuid=ID)),
    "codex": json.loads(codex_turn("UserMessage", "Hi")),
}


@st.composite
def damaged(draw, value):
    """With one value, at any depth, replaced."""
    places = list(value) if isinstance(value, dict) else range(len(value))
    place, copy = draw(st.sampled_from(places)), value.copy()
    goes_deeper = value[place] and isinstance(value[place], dict | list) and draw(st.integers(0, 3))
    copy[place] = draw(damaged(value[place]) if goes_deeper else ODD_VALUES)
    return copy


@pytest.fixture
def local(no_models, home):
    with Brain.open(home) as brain:
        yield brain


@fuzzed
@given(NOTES)
@example("---\ntitle: ⦃9⦄\n---\n")
def test_any_note_is_read_into_text_that_can_be_stored(tmp_path, source):
    text = Document("a.md", source.encode()).text
    times = dict.fromkeys(TIMES, NOW)
    known = Memory(id=ID, namespace="default", text="", path="a.md", **times)
    note = notes.read(text, Layout(tmp_path), known)
    stored = json.dumps([note.text, note.title, note.tags, note.details], ensure_ascii=False)
    assert not re.search("[\ud800-\udfff]", stored)
    assert notes.Parts.of(text).text == text
    with suppress(BrainError):
        templates.filled(text, NOW, "A title")
    with unless_refused(BrainError):
        assert sections.appended(note.text, "Added", "Log").count("Added") == 1


@fuzzed
@given(YAML, st.sampled_from(["a", "tags", "new"]), st.sampled_from([1, ["x"], "a: b"]))
def test_a_key_is_set_or_the_header_is_refused(source, key, value):
    header = frontmatter.split(f"---\n{source}\n---\n")[0]
    with unless_refused(BrainError):
        wanted = frontmatter.read(header) | {key: value}
        assert frontmatter.read(frontmatter.updated(header, {key: value})) == wanted


@fuzzed
@given(MARKDOWN)
def test_only_the_targets_of_links_are_rewritten(source):
    text = Document("a.md", f"[[First]]\n\n{source}".encode()).text
    rewritten = links.relinked(text, lambda link: "Elsewhere", is_header=False)
    for link in reversed(links.links_in(text)):
        text = f"{text[: link.start]}Elsewhere{text[link.end :]}"
    assert rewritten == text
    assert rewritten.startswith("[[Elsewhere]]")


@fuzzed
@given(MARKDOWN)
def test_any_checkbox_can_be_ticked(source):
    boxes = checkboxes.checkboxes_in(Document("a.md", f"- [ ] {source}".encode()).text)
    assume(boxes)
    for box in boxes:
        ticked = checkboxes.rewritten(box.line, box.task.moved_to("done", NOW.date()))
        assert checkboxes.read(ticked).status == "done"


@fuzzed
@given(NOTES, NOTES, NOTES)
def test_a_merge_keeps_both_additions_or_is_left_to_a_person(base, ours, theirs):
    sides = (base, f"{base}\n{ours}\nOurs\n", f"{theirs}\nTheirs\n{base}")
    result = merged(*(each.encode() for each in sides))
    assume(result is not None)
    assert (result.count(b"Ours"), result.count(b"Theirs")) == (1, 1)


@fuzzed
@given(NOTES)
def test_additions_in_different_places_are_always_merged(note):
    def version(before="", after=""):
        return f"{note}\nFirst\n{before}Last\n{after}".encode()

    ours, theirs = version(before="Ours\n"), version(after="Theirs\n")
    assert merged(version(), ours, theirs) == version("Ours\n", "Theirs\n")


@fuzzed
@given(st.one_of(DATES, st.dates().map(str)))
def test_a_date_is_a_period_or_is_refused(text):
    periods = []
    for parse in (parse_recorded, lambda text: parse_period(text, NOW)):
        with suppress(InvalidInputError):
            periods.append(parse(text))
    with suppress(InvalidInputError):
        parse_day_ahead(text, NOW)
    assume(periods)
    assert all(start.astimezone() <= end.astimezone() for start, end in periods)


@fuzzed
@given(RULES)
def test_a_recurrence_moves_forward_or_is_refused(rule):
    task = Task(text="Water", recurrence=f"every {rule}", due=date(2025, 1, 31))
    with unless_refused(InvalidInputError):
        assert next_instance(task, NOW.date()).due > task.due


@fuzzed
@given(st.one_of(DATES, MARKDOWN, st.text()))
@example("the outage on 31 June 2024")
@example("数据库 getUserById")
def test_any_query_finds_its_own_text_and_is_never_refused_for_a_date(query):
    asked = {term.text for term in query_terms(f"kiln {query}")}
    assert {"kiln"} <= asked <= {term.text for term in terms(f"kiln {query}")}
    named_period(query, NOW)
    named = named_period(f"2024-03-05 {query}", NOW)
    assert named.readings == (parse_period("2024-03-05", NOW),)


@fuzzed
@given(made_of('"¦"¦,¦,¦\n¦\n¦a¦ ¦""¦\0'))
def test_stray_quotes_cost_no_row_that_follows(rows):
    records = list(read_csv(io.StringIO(f"text,ref\n{rows}\nLast,1\n", newline=None)))
    assert records[-1].value == {"text": "Last", "ref": "1"}


@fuzzed
@given(made_of('[¦]¦{¦}¦"¦:¦,¦\n¦"text"¦"rows"¦"a"¦1¦\\¦```¦#¦"mapping":{"a":{"parent"¦text,ref\n'))
def test_any_file_gives_records_in_the_order_of_its_lines(tmp_path, text):
    (path := tmp_path / "file").write_bytes(text.encode())
    with unless_refused(InvalidInputError), ExitStack() as resources:
        opened = open_input(
            path, None, Options((), {}, None, False), resources, is_local=False, progress=silent
        )
        lines = [record.line for record in opened.records]
        assume(lines)
        assert lines == sorted(lines)


@fuzzed
@given(st.sampled_from(["claude-code", "codex"]).flatmap(lambda name: damaged(DOCUMENTS[name])))
def test_a_hook_reads_on_after_any_record(record):
    transcript = Transcript()
    read_line(transcript, json.dumps(record).encode())
    read_line(transcript, claude_turn("user", "Go").encode())
    assert transcript.take()[-1]["text"] == "Go"


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(fuzzed, max_examples=fuzzed.max_examples // 4)
@given(st.data())
def test_a_damaged_record_is_imported_or_reported(local, tmp_path, name, data):
    record = json.dumps(data.draw(damaged(DOCUMENTS[name])))
    (path := tmp_path / f"{name}.json").write_text(record.replace(ID, str(uuid.uuid4())))
    with suppress(InvalidInputError):
        reply = local.import_(path, keep=True)
        assert json.loads(reply.model_dump_json())["failed"] == len(reply.errors)
        if reply.batch:  # What went in can be read.
            local.task_list()
            for each in local.browse(limit=1).memories:
                local.fetch(each.id).model_dump_json()


def test_each_record_is_imported_while_it_is_undamaged(local, tmp_path):
    """Otherwise the test above could pass on refusals alone."""
    for name, document in DOCUMENTS.items():
        record = json.dumps(document).replace(ID, str(uuid.uuid4()))
        (path := tmp_path / f"{name}.json").write_text(record)
        assert local.import_(path, keep=True).imported == 1, name
