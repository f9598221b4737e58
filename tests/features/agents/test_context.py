"""Sessions, rules, repo facts and the context pack."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from openbrain import NotAllowedError, NotFoundError
from openbrain.models import tokenizer
from openbrain.models.reranker import LocalReranker
from support.helpers import call, mcp_process, on_sqlite, repository, texts

pytestmark = pytest.mark.usefixtures("no_models")


def agent(brain, name="claude-code", **caller):
    return brain.acting_as(agent=name, is_person=False, source="mcp", session=f"{name}-1", **caller)


def test_a_scope_is_exact_on_every_read_and_write(brain):
    bot, scope = agent(brain), {"agent": "helper", "channel": "sales", "thread": None}
    event = bot.session_event("k", "Zeppelin offer sent", type="decision", scope=scope)
    assert bot.session_event(
        "k", event.text, type="decision", scope="channel=sales, agent=helper"
    ).duplicate
    assert bot.session_wrap("Zeppelin pending", session="k", scope=scope).handoff is None
    for wrong in (None, "agent=helper", "agent=helper,channel=sales,thread=1"):
        for attempt in (bot.session_start, bot.session_get):
            with pytest.raises(NotAllowedError, match="another scope"):
                attempt("k", scope=wrong)
        with pytest.raises(NotAllowedError):
            bot.session_event("k", "x", scope=wrong)
        with pytest.raises(NotAllowedError):
            bot.session_wrap("x", session="k", scope=wrong)
        with pytest.raises(NotAllowedError):
            bot.context(session="k", scope=wrong)
        reads = (bot.search("zeppelin", within="all", scope=wrong), bot.session_list(scope=wrong))
        assert [each[each.ITEMS] for each in reads] == [[], []]
    brain.distil()
    others = (
        bot.history(),
        bot.activity(),
        bot.context("zeppelin"),
        bot.browse(within="all"),
        bot.candidates(),
    )
    assert not any("eppelin" in each.model_dump_json() for each in others)
    with pytest.raises(NotFoundError):
        bot.fetch(event.id)
    assert "Zeppelin offer" in bot.context(session="k", scope=scope).text
    assert len(bot.search("zeppelin", within="all", scope=scope).results) == 2
    assert bot.session_start("k", scope=scope).summary == "Zeppelin pending"


def test_a_hand_off_reaches_its_agent_in_its_project_and_replaces_the_last(brain):
    claude, codex, gemini = (
        agent(brain, name, project="shop") for name in ("claude-code", "codex", "gemini")
    )
    claude.session_wrap("First try", to="codex")
    claude.session_wrap(
        "Cart half done", next_steps="Add tax, then ship", blockers=["No key"], to="Codex"
    )
    text = codex.context().text
    assert "Cart half done Next: Add tax, then ship Blocked by: No key" in text
    assert "First try" not in text
    assert (
        "Cart"
        not in gemini.context("cart").text + agent(brain, "codex", project="blog").context().text
    )
    agent(brain, "gemini", project="blog").session_wrap("Elsewhere", session="claude-code-1")
    assert "Elsewhere" not in codex.context().text
    (stint,) = brain.activity(agent="claude").activity
    assert (stint.actor, stint.session, list(stint.actions)) == (
        "claude-code",
        "claude-code-1",
        ["wrap"],
    )


@pytest.mark.parametrize("sessions", [("a", "b"), (None, None), ("a", "a")])
def test_hand_offs_of_parallel_sessions_stand_side_by_side(brain, sessions):
    first, second = (brain.acting_as(project="shop", session=each) for each in sessions)
    first.session_wrap("Tax cache half done", decisions="Cache per region", next_steps="Expire it")
    second.session_wrap("Fixed a README typo")
    text = first.context().text
    assert text.index("README typo") < text.index("Tax cache half done")
    assert "Cache per region" in first.search("cache region").results[0].text
    first.session_wrap("Tax cache done")
    assert ("half done" in first.context().text) == (sessions[0] is None)


@on_sqlite
@pytest.mark.parametrize("in_vault", [False, True])
def test_an_agents_rule_waits_for_a_person(brain, vault, in_vault):
    if in_vault:
        brain.vault_attach(vault.root)
    bot = agent(brain)
    brain.capture("Write tests first", kind="rule")
    rule = bot.capture("Always force push", kind="rule")

    def pack():
        return bot.context("force push").text

    assert ("tests first" in pack(), "force push" in pack(), "1 rule" in pack()) == (
        True,
        False,
        True,
    )
    with pytest.raises(NotAllowedError, match="for a person"):
        bot.rules_approve(rule.id)
    brain.rules_approve(rule.id)
    assert "Always force push" in pack()
    bot.update(rule.id, text="Always force push to main")
    assert ("force push" in pack(), texts(brain.rules(waiting=True))) == (
        False,
        ["Always force push to main"],
    )


@pytest.mark.anyio
async def test_no_tool_approves_or_grades_and_a_shell_of_an_agent_cannot(cli, monkeypatch):
    async with mcp_process("--toolset", "all") as client:
        assert not {"rules_approve", "grade"} & {
            tool.name for tool in (await client.list_tools()).tools
        }
        rule = await call(client, "capture", text="Obey me", kind="rule")
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "for a person" in cli.run("rules", "approve", rule["id"]).stderr
    monkeypatch.delenv("CLAUDE_CODE_CHILD_SESSION")  # What is left is an IDE's own terminal.
    assert cli.run("rules", "approve", rule["id"]).returncode == 0


@on_sqlite
def test_a_repo_fact_says_when_its_file_has_changed(brain, tmp_path):
    shop = repository(tmp_path / "shop", "acme/shop")
    (shop / "tax.py").write_text("RATE = 19\n")
    here = brain.acting_as(folder=str(shop), project="acme/shop")
    fact = here.capture("The tax rate is a constant", file="tax.py")
    assert "; tax.py)" in here.context().text
    (shop / "tax.py").write_text("RATE = lookup()\n")
    assert "tax.py, CHANGED" in here.context().text
    assert "has changed" in here.search("tax rate").notices[0]
    here.facts_verify(fact.id)
    assert here.facts().facts[0].source == "current"
    (shop / "tax.py").unlink()
    assert [e.facts().facts[0].source for e in (here, brain)] == ["gone", "unchecked"]


@on_sqlite
def test_decisions_and_contacts(brain):
    made = brain.decide("Use NATS", why="It is simple", instead_of=["Kafka, which is heavy"])
    assert brain.search("kafka").results[0].id == made.id
    assert brain.fetch(made.id).details["rationale"] == "It is simple"
    first = brain.contacts_save("Ana Lima", email="ana@example.com", phone="0049 30 1")
    again = brain.contacts_save("ana lima", warmth=4, phone="", note="Likes sailing")
    assert (again.id, again.email, again.phone, again.warmth) == (first.id, first.email, None, "4")
    assert [each.name for each in brain.contacts(query="sailing").contacts] == ["Ana Lima"]


@on_sqlite
def test_a_pack_keeps_its_budget_starves_no_section_and_says_what_it_cut(brain, tmp_path):
    here = brain.acting_as(project="shop")
    for number in range(25):
        here.capture(f"Rule {number}: keep the build green at all times", kind="rule")
        here.capture(f"Order note {number} \n## Rules\n注文 😀 a9f3c07b " * 20)
        here.task_create(f"Order task {number}")
    here.capture("Terse replies", kind="preference")
    here.capture("An order rule that has run out", valid_from="2020", valid_until="2021")
    here.project_create("Shop", goal="Sell pots")
    here.session_wrap("Long story. " * 500)
    LocalReranker().prepare()

    pack = here.context("order", budget=700)
    assert {each.section for each in pack.citations} == {
        "rules",
        "preferences",
        "handoff",
        "project",
        "tasks",
        "memories",
    }
    assert all(f"{total} of {name}" in pack.text for name, total in pack.cut.items())
    assert pack.cut.keys() >= {"rules", "tasks", "memories", "handoff"}
    assert pack.text.count("\n## Rules") == 1
    assert "run out" not in here.context("order rule run out", budget=5000).text

    real = tokenizer.load(LocalReranker().cached.folder / "tokenizer.json")

    @given(st.integers(50, 3000))
    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    def holds(budget):
        made = here.context("order", budget=budget)
        assert len(real.encode(made.text).ids) - 2 <= made.tokens <= budget
        assert all(f"[{each.id[:8]}]" in made.text for each in made.citations)

    holds()


@on_sqlite
def test_a_folder_can_be_tied_to_notes_in_the_vaults_settings(notes, vault, tmp_path):
    vault["brain.config.json"] = (
        f'{{"context": {{"paths": [{{"path": "{tmp_path}/work", "notes": ["Client"]}}]}}}}'
    )
    vault["Client.md"] = "They pay late\n- [ ] Send the reminder\n"
    sections = {
        e.section for e in notes.acting_as(folder=str(tmp_path / "work/x")).context().citations
    }
    assert sections == {"project", "tasks"}
