import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from openbrain import Brain, ModelUnavailableError, SettingsError
from openbrain.domain.settings import EmbeddingSettings
from openbrain.models import integrity
from openbrain.models.cache import CachedModel, Source
from openbrain.models.catalogue import EMBEDDERS, choose_embedder
from support.helpers import texts
from support.places import MODELS

REFERENCE = json.loads(Path(__file__).with_name("reference_vectors.json").read_text())
DOG, TAX = "The dog needs his rabies shot", "Taxes are due in April"


def unit_vectors(**settings):
    embedder = choose_embedder(EmbeddingSettings(**settings))
    vectors = embedder.embed([embedder.recipe.passage_prefix + text for text in REFERENCE["texts"]])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("name", EMBEDDERS)
@pytest.mark.slow
def test_our_int8_graph_matches_the_reference_implementation(name):
    expected = np.array(REFERENCE["vectors"][name])
    # Values are about 0.05 in size; int8 moves them by a tenth of that.
    assert np.abs(unit_vectors(model=name)[:, :24] - expected).mean() < 0.008


def test_a_ready_made_onnx_model_runs():
    vectors = unit_vectors(model="Xenova/all-MiniLM-L6-v2", onnx_file="onnx/model.onnx")
    # The third text is long enough for the reference to cut it sooner.
    assert np.allclose(vectors[:2, :24], REFERENCE["vectors"]["all-MiniLM-L6-v2"][:2], atol=0.001)


def test_a_change_of_model_is_noticed_and_never_mixed(brain, configure, write_rows):
    brain.import_(write_rows({"text": DOG}, *({"text": f"{TAX} {n}"} for n in range(40))))
    configure("[embedding]\nmodel = 'all-MiniLM-L6-v2'")
    assert brain.status().pending_vectors == 41
    partly = brain.search("puppy vaccination", mode="semantic")
    assert DOG not in texts(partly)
    assert "does not cover 9 passages" in partly.notices[0]
    assert brain.jobs_run().embedded == 9
    assert texts(brain.search("puppy vaccination", mode="semantic"))[0] == DOG


@pytest.mark.slow
def test_choosing_a_model_keeps_the_rest_of_the_settings(brain, configure, home):
    configure("# Mine\nauthor = 'Ana'\n")
    brain.capture(TAX)
    brain.capture(DOG)
    assert brain.models_use("multilingual-MiniLM-L12-v2").embedded == 2
    assert texts(brain.search("Der Hund braucht eine Impfung"))[0] == DOG
    assert (home / "config.toml").read_text().startswith("# Mine\nauthor = 'Ana'\n")
    with pytest.raises(SettingsError, match="Did you mean 'e5-small-v2'"):
        brain.models_use("e5-small")
    with pytest.raises(ModelUnavailableError, match="has no tokenizer"):
        brain.models_use(str(home))
    assert brain.status().embedding_model == "multilingual-MiniLM-L12-v2"


@pytest.mark.slow
def test_offline_saves_says_so_and_catches_up(store, cli, offline, write_rows):
    saved = cli("capture", DOG)
    assert saved["pending_vectors"] == 1
    assert "keyword only" in saved["notices"][0]
    assert cli("import", write_rows({"text": TAX}))["pending_vectors"] == 2
    found = cli("search", "rabies")
    assert (found["mode"], found["results"][0]["text"]) == ("keyword", DOG)
    assert "Cannot download" in found["notices"][0]
    offline()
    found = cli("search", "puppy vaccination")
    assert (found["mode"], found["pending_vectors"], found["results"][0]["text"]) == (
        "hybrid",
        0,
        DOG,
    )


@pytest.mark.slow
def test_a_failed_download_is_not_tried_again_at_once(cli, offline, endpoint, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_ENDPOINT", endpoint.url)
    cli("capture", DOG)
    asked = len(endpoint.requests)
    assert asked
    assert "Cannot download" in cli("search", "dog")["notices"][0]
    assert len(endpoint.requests) == asked
    assert cli.run("models", "fetch").returncode == 1
    assert len(endpoint.requests) > asked


@pytest.mark.slow
def test_processes_that_fetch_at_once_share_one_model(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda text: cli("capture", text), (DOG, TAX, "A third")))
    assert [reply["notices"] for reply in replies] == [[], [], []]
    names = [e.name.rpartition("-")[0] for e in (tmp_path / "models").iterdir() if e.is_dir()]
    assert {"e5-small-v2", "reader"} <= set(names)
    assert len(names) == len(set(names))


@pytest.mark.slow
def test_a_machine_without_a_network_takes_models_from_a_folder(cli, request):
    cli("models", "fetch")
    request.getfixturevalue("offline")
    cli("capture", DOG)
    assert cli("models", "import", MODELS)["embedded"] == 1
    assert cli("search", "puppy vaccination")["notices"] == []


@pytest.mark.slow
def test_a_damaged_model_is_prepared_again(home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    with Brain.open(home) as brain:
        brain.capture(DOG)
    (folder,) = (path.parent for path in (tmp_path / "models").glob("e5*/model.onnx"))
    shutil.copy(folder / "tokenizer.json", folder / "model.onnx")
    with Brain.open(home) as brain:
        assert brain.search("puppy vaccination").mode == "hybrid"


def test_a_model_that_cannot_be_read_just_now_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBRAIN_MODELS", str(tmp_path / "models"))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("sound")
    model = CachedModel(Source(str(tmp_path), onnx_file="model.onnx"))
    model.prepare()
    (tmp_path / "model.onnx").write_text("other")
    checksum, errors = integrity._checksum, [OSError(errno.EIO, "Input/output error")] * 2

    def failing_at_first(file):
        if errors:
            raise errors.pop()
        return checksum(file)

    monkeypatch.setattr(integrity, "_checksum", failing_at_first)
    for _ in range(2):
        with pytest.raises(ModelUnavailableError, match=r"Input/output error\. Try again"):
            model.prepare(retry=True)
    model.prepare(retry=True)
    assert (model.folder / "model.onnx").read_text() == "sound"
