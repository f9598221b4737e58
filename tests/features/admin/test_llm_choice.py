import tomllib

import pytest

from openbrain import Brain, InvalidInputError, ModelUnavailableError
from openbrain.models import providers
from support import fake_providers as fakes
from support.fake_endpoint import FakeEndpoint


@pytest.fixture(autouse=True)
def local(monkeypatch):
    """Every provider, local or hosted, is a server of this test's."""
    with fakes.OllamaWithQwen() as ollama, FakeEndpoint() as other:
        for server in (ollama, other):
            server.reply = lambda data: {"city": "Lisbon"}
        for name in providers.LOCAL:
            server = ollama if name == "ollama" else other
            monkeypatch.setitem(providers.LOCAL, name, f"{server.url}/v1")
        yield ollama, other


@pytest.fixture(autouse=True)
def hosted(monkeypatch):
    with fakes.DeepSeek() as server:
        server.reply, server.key = lambda data: {"city": "Lisbon"}, "hush-hush"
        for name, each in providers.HOSTED.items():
            monkeypatch.delenv(each.key_variable, raising=False)
            monkeypatch.setitem(providers.HOSTED, name, each._replace(url=each.url and server.url))
        yield server


@pytest.fixture
def brain(no_models, home):
    with Brain.open(home) as opened:
        yield opened


def saved(home):
    file = home / "config.toml"
    return tomllib.loads(file.read_text()).get("llm") if file.exists() else None


def chats(server):
    return [each["model"] for each in server.requests if "model" in each]


def test_it_finds_a_chat_model_that_runs_here(command, no_models, local, home):
    ollama, _ = local
    ollama.pages["/api/tags"] = {
        "models": [
            {"name": "all-minilm:latest", "details": {"family": "bert"}},
            {"name": "gpt-oss:120b-cloud"},
            {"name": "my-alias:latest", "remote_host": "https://ollama.com:443"},
            {"name": "qwen3:8b", "details": {"family": "qwen3"}},
            {"name": "gemma3:4b"},
        ]
    }
    command("capture 'The payroll is private'")
    reply = command("models llm")
    assert (reply["model"], reply["others"]) == ("qwen3:8b", ["gemma3:4b"])
    assert reply["notices"] == ["qwen3:8b gets room to think, and is asked not to."]
    assert saved(home) == {"model": "qwen3:8b", "url": f"{ollama.url}/v1"}
    assert set(chats(ollama)) == {"qwen3:8b"}
    assert "payroll" not in str(ollama.requests)
    assert command("models llm gemma3:4b")["model"] == "gemma3:4b"
    assert command("models llm")["model"] == "gemma3:4b"
    assert command("models")["models"][-1]["name"] == "gemma3:4b"


@pytest.mark.parametrize("owner", ["llamacpp", "organization_owner"])
def test_a_model_that_answers_wrongly_is_passed_over(brain, local, owner):
    ollama, other = local
    ollama.pages["/api/tags"] = {"models": [{"name": "tiny"}]}
    ollama.reply = lambda data: {"city": "Berlin"}
    names = ("text-embedding-nomic", "large")
    other.pages["/v1/models"] = {"data": [{"id": name, "owned_by": owner} for name in names]}
    chosen = brain.models_llm()
    assert chosen.model == "large"
    assert "Passed over tiny. tiny got an easy question wrong" in chosen.notices[-1]
    assert "easy question wrong" in brain.models_llm("tiny").notices[-1]
    assert brain.runtime.settings.llm.model == "tiny"


def test_nothing_that_may_cost_money_is_used_unasked(brain, local, hosted, home, monkeypatch):
    _, proxy = local
    proxy.pages["/v1/models"] = {"data": [{"id": "gpt-5", "owned_by": "openai"}]}
    monkeypatch.setenv("DEEPSEEK_API_KEY", "hush-hush")
    for model in (None, "gpt-5"):
        with pytest.raises(ModelUnavailableError, match="You have a key for deepseek"):
            brain.models_llm(model)
    with pytest.raises(InvalidInputError, match="Name the model"):
        brain.models_llm(provider="deepseek")
    with pytest.raises(InvalidInputError, match="It has gpt-5"):
        brain.models_llm(url=f"{proxy.url}/v1")
    assert (hosted.requests, chats(proxy), saved(home)) == ([], [], None)
    assert not (home / "keys.toml").exists()


def test_a_hosted_model_is_saved_with_its_key_only_if_it_works(
    brain, hosted, home, configure, monkeypatch
):
    configure("[llm]\ncalls_per_job = 7")
    with pytest.raises(InvalidInputError, match="variable DEEPSEEK_API_KEY"):
        brain.models_llm("chat", provider="deepseek")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "mistyped")
    with pytest.raises(ModelUnavailableError, match=r"Bearer \[key\].*Check the key DEEPSEEK"):
        brain.models_llm("chat", provider="deepseek")
    assert (saved(home), (home / "keys.toml").exists()) == ({"calls_per_job": 7}, False)

    monkeypatch.setenv("DEEPSEEK_API_KEY", "hush-hush")
    assert (
        "Saved the key DEEPSEEK_API_KEY"
        in brain.models_llm("chat", provider="deepseek").notices[-1]
    )
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    brain.models_llm(timeout=90, think="on")
    assert saved(home) == {
        "model": "chat",
        "url": hosted.url,
        "api_key_variable": "DEEPSEEK_API_KEY",
        "timeout": 90,
        "think": True,
        "calls_per_job": 7,
    }
    assert brain.models_llm("none").model is None
    assert saved(home) == {"timeout": 90, "think": True, "calls_per_job": 7}


def test_azure_needs_its_address(brain):
    with pytest.raises(InvalidInputError, match="--url"):
        brain.models_llm("my-deployment", provider="azure")


def test_a_providers_key_does_not_follow_a_url_to_another_host(brain, local, home, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hush-hush")
    brain.models_llm("m1", provider="openai", url=f"{local[1].url}/v1")
    assert ("api_key_variable" in saved(home), (home / "keys.toml").exists()) == (False, False)
