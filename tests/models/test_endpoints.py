import pytest

from openbrain import Brain
from support import fake_providers as fakes
from support.helpers import texts


@pytest.fixture
def remote(home, endpoint):
    with Brain.open(home) as brain:
        brain.models_use(
            "letters", provider="openai", url=f"{endpoint.url}/v1", api_key_variable="MY_KEY"
        )
        endpoint.requests.clear()
        yield brain


@pytest.mark.parametrize(
    ("provider", "path"), [("openai", "/embeddings"), ("ollama", "/api/embed")]
)
def test_an_endpoint_embeds_in_order_and_in_batches(
    brain, endpoint, write_rows, monkeypatch, provider, path
):
    monkeypatch.setenv("OPENAI_API_KEY", "meant for OpenAI alone")
    brain.import_(write_rows({"text": "zzz"}, *({"text": f"aaa {n}"} for n in range(40))))
    assert (
        brain.models_use(
            "nomic-embed-text", provider=provider, url=endpoint.url, query_prefix=""
        ).embedded
        == 41
    )
    assert texts(brain.search("zzzzzz", mode="semantic"))[0] == "zzz"
    _, batch, *_ = endpoint.requests
    assert (batch["path"], len(batch["input"]), batch["key"]) == (path, 32, None)
    assert batch["input"][0].startswith("search_document: ")
    assert batch.get("truncate") is (False if provider == "ollama" else None)


@pytest.mark.parametrize(
    ("provider", "path", "batches"),
    [
        (fakes.Gemini, "/v1beta/openai/", [32, 9]),
        (fakes.Azure, "/openai/deployments/d/embeddings?api-version=2024-10-21", [32, 9]),
        (fakes.Voyage, "/v1", [32, 9]),
        (fakes.DashScope, "/v1", [8, 8, 8, 8, 8, 1]),
    ],
)
def test_a_provider_embeds_and_refuses_nothing_twice(
    no_models, home, write_rows, monkeypatch, provider, path, batches
):
    monkeypatch.setenv("MY_KEY", "azure-key")
    with provider() as server:
        with Brain.open(home) as brain:
            brain.import_(write_rows({"text": "zzz"}, *({"text": f"aaa {n}"} for n in range(40))))
        monkeypatch.delenv("OPENBRAIN_EMBEDDING_MODEL")
        with Brain.open(home) as brain:
            options = {"url": server.url + path, "api_key_variable": "MY_KEY"}
            assert brain.models_use("letters", provider="openai", **options).embedded == 41
            assert texts(brain.search("zzzzzz", mode="semantic", effort="fast"))[0] == "zzz"
        server.requests.clear()
        with Brain.open(home) as brain:
            brain.runtime.embedding.embedder.embed(["abc"] * 41)
    assert [len(each["input"]) for each in server.requests] == batches


def test_a_passing_failure_is_retried(remote, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "k")
    endpoint.scripted += [(429, {}, {"Retry-After": "0"}), (503, {}, {"retry-after-ms": "1"})]
    assert remote.capture("abc").pending_vectors == 0
    assert [request["key"] for request in endpoint.requests] == ["Bearer k"] * 3


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {"error": "bad key hush-hush"}, {}), "Check the key"),
        ((404, {"error": "model not found"}, {}), "pull the model"),
        ((429, {"error": {"code": "insufficient_quota"}}, {}), "quota"),
        ((429, {}, {"Retry-After": "3600"}), "try later"),
        ((200, {"data": []}, {}), "one vector for each text"),
        ((200, {"data": [{"index": 0, "embedding": [0, 0]}]}, {}), "invalid vector"),
        ((200, None, {}), "is not JSON"),
    ],
)
def test_a_lasting_failure_loses_nothing(remote, endpoint, monkeypatch, answer, message):
    monkeypatch.setenv("MY_KEY", "hush-hush")
    endpoint.scripted.append(answer)
    saved = remote.capture("abc")
    assert message in saved.notices[0]
    assert "hush-hush" not in saved.notices[0]
    assert remote.search("abc").mode == "keyword"
    assert (len(endpoint.requests), remote.jobs().jobs[0].waiting) == (1, 1)
    assert remote.jobs_run().embedded == 1


def test_a_text_too_long_for_the_endpoint_is_split(remote, endpoint):
    endpoint.longest_input = 200
    assert remote.capture("long words " * 60).pending_vectors == 0


def test_another_model_under_the_old_name_is_noticed_by_its_size(remote, endpoint):
    remote.capture("aaa")
    remote.capture("bbb")
    endpoint.letters = "abc"
    reply = remote.search("b", mode="semantic")
    assert (texts(reply)[0], reply.pending_vectors) == ("bbb", 0)
