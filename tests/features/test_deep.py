"""Tiny networks with random weights, which the tests save themselves. test_real_pipelines.py has a trained one."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from lplc.config.loading import load_config
from lplc.errors import InputError
from lplc.features import deep
from lplc.features.cache import Cache
from lplc.features.deep import Deep
from lplc.features.pipeline import Pipeline
from lplc.features.step import NotCachedError
from lplc.workers import Cores


@pytest.fixture
def save(deep_extra):
    import torch
    import transformers

    def run(kind, seed=0):
        torch.manual_seed(seed)
        if kind == "resnet":
            config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8, 12], depths=[1, 1])
        else:
            sizes = {"hidden_size": 12, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
            config = transformers.ViTConfig(image_size=32, **sizes)
        model = transformers.AutoModelForImageClassification.from_config(config).eval()
        model.save_pretrained("net")
        processor = {"image_processor_type": "ViTImageProcessor", "size": 32, "image_mean": 0.5, "image_std": 0.25}
        Path("net/preprocessor_config.json").write_text(json.dumps(processor))
        return model

    return run


@pytest.mark.parametrize("kind", ["resnet", "vit"])
def test_the_features_are_what_the_models_own_classifier_reads(extract, save, kind):
    import torch

    model = save(kind)
    colours = np.random.RandomState(0).randint(256, size=(7, 32, 32, 3), dtype=np.uint8)
    colours[0] = colours[0, ..., :1]
    images = [Image.fromarray(colours[0, ..., 0]), *map(Image.fromarray, colours[1:])]
    features = extract([Deep(model="net", batch_size=3)], images)
    assert features.shape == (7, 12)
    with torch.no_grad():
        expected = model(torch.tensor((colours / 255 - 0.5) / 0.25).float().permute(0, 3, 1, 2)).logits
        assert_allclose(model.classifier(torch.tensor(features)), expected, atol=1e-5)


def test_new_weights_miss_the_cache_and_a_moved_folder_or_batch_size_does_not(extract, save, textures):
    save("resnet")
    first = extract([Deep(model="net")], textures)
    save("resnet", seed=1)
    assert not np.allclose(extract([Deep(model="net")], textures), first)
    Path("net").rename("moved")
    extract([Deep(model="moved", batch_size=2)], textures)
    assert len(list(Path("cache/features").iterdir())) == 2


@pytest.mark.parametrize("fault", ["cut", "no processor", "no weights", "other shape"])
def test_a_model_that_cannot_be_loaded_is_named(extract, save, textures, fault):
    save("resnet")
    if fault == "cut":
        Path("net/model.safetensors").write_bytes(Path("net/model.safetensors").read_bytes()[:900])
    elif fault == "other shape":
        config = Path("net/config.json")
        config.write_text(json.dumps({**json.loads(config.read_text()), "depths": [1, 2]}))
    else:
        Path("net", "model.safetensors" if fault == "no weights" else "preprocessor_config.json").unlink()
    with pytest.raises(InputError, match=r"deep.model 'net' cannot be loaded"):
        extract([Deep(model="net")], textures)


def test_a_name_that_the_hub_lacks_is_named(extract, textures, monkeypatch, deep_extra):
    def absent(*_, **__):
        raise OSError("404")

    monkeypatch.setattr("huggingface_hub.snapshot_download", absent)
    with pytest.raises(InputError, match=r"deep.model 'no/such' is no folder, and the Hugging Face Hub .*: 404"):
        extract([Deep(model="no/such")], textures)


def test_without_the_extra_the_message_says_how_to_install_it_before_any_download(cli, monkeypatch):
    monkeypatch.setattr(deep, "find_spec", lambda name: None)
    monkeypatch.setattr("lplc.workflows.run.download_samples", pytest.fail)
    result = cli("run", "flowers102")
    assert (result.exit_code, "pip install '.[deep]'" in result.stderr) == (2, True)


def test_a_dry_run_downloads_no_model(deep_extra, monkeypatch):
    def hub(*_, local_files_only, **__):
        raise OSError("not here") if local_files_only else pytest.fail("asked the Hub")

    monkeypatch.setattr("huggingface_hub.snapshot_download", hub)
    with pytest.raises(NotCachedError):
        Pipeline([Deep(model="org/name")], [], "test", Cores(1, 1), Cache(may_compute=False))


def test_a_mistyped_folder_is_not_sought_on_the_hub(deep_extra):
    Path("c.yaml").write_text("extends: flowers102\nfeatures: [deep: {model: ./nett}]")
    with pytest.raises(InputError, match=r"there is no folder .*nett"):
        load_config("c.yaml").features[0].identity()


def test_a_models_folder_is_relative_to_the_config():
    Path("away/net").mkdir(parents=True)
    for model, expected in [("net", str(Path("away/net").resolve())), ("org/name", "org/name")]:
        Path("away/c.yaml").write_text(f"extends: flowers102\nfeatures: [deep: {{model: {model}}}]")
        assert load_config("away/c.yaml").features[0].model == expected


@pytest.mark.slow
def test_a_config_loads_without_torch():
    program = "import sys, lplc.workflows.run, lplc.config.loading as c; c.load_config('flowers102')\n"
    program += "sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_key_is_the_same_before_and_after_the_networks_code_is_imported(deep_extra):
    Path("net").mkdir()
    program = "from lplc.features.deep import Deep; print(Deep(model='net').identity()['source'])"
    before = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    import lplc.features.network  # noqa: F401

    assert Deep(model="net").identity()["source"] == before.strip()
