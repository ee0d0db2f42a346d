"""Each family of networks gives the features that its own code does. Where no name is given, the weights are random."""

import json
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.datasets import load_sample_images
from sklearn.preprocessing import normalize

from lplc.data.images import Images
from lplc.errors import InputError
from lplc.features import deep
from lplc.features.deep import Deep
from lplc.features.step import NotCachedError
from lplc.files import file_digest

TINY = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
TEXT = {**TINY, "vocab_size": 9, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 2}
SCALING = {"image_mean": [0.5, 0.4, 0.3], "image_std": [0.2, 0.3, 0.4]}
# The options are those that the published repositories state.
DINOV3 = {
    "image_processor_type": "DINOv3ViTImageProcessorFast",
    "size": {"height": 32, "width": 32},
    "resample": 2,
    "default_to_square": True,
    **dict.fromkeys(["crop_size", "device", "do_center_crop", "do_convert_rgb", "return_tensors"]),
    **SCALING,
}


@pytest.fixture
def pictures():
    return [Image.fromarray(array) for array in load_sample_images().images]


@pytest.fixture
def transformers(deep_extra):
    import torch
    import transformers

    torch.manual_seed(0)
    with torch.no_grad():
        yield transformers


def saved(model, processor):
    model.eval().save_pretrained("net")
    Path("net/preprocessor_config.json").write_text(json.dumps(processor))
    return model


def scaled(pictures):
    import torch

    levels = np.array([picture.resize((32, 32), Image.Resampling.BILINEAR) for picture in pictures]) / 255
    return torch.tensor((levels - SCALING["image_mean"]) / SCALING["image_std"]).float().permute(0, 3, 1, 2)


def agreement(first, second):
    return np.vecdot(normalize(first), normalize(second)).min()


@pytest.mark.parametrize("kind", ["vit", "convnext"])
def test_dinov3_needs_no_torchvision(extract, transformers, pictures, kind):
    if kind == "vit":
        config = transformers.DINOv3ViTConfig(image_size=32, num_register_tokens=2, **TINY)
    else:
        config = transformers.DINOv3ConvNextConfig(hidden_sizes=[4, 4, 8, 8], depths=[1] * 4, image_size=32)
    model = saved(transformers.AutoModel.from_config(config), DINOV3)
    assert_allclose(extract([Deep(model="net")], pictures), model(scaled(pictures)).pooler_output, atol=1e-4)


def test_ijepa_gives_what_its_classifier_reads(extract, transformers, pictures):
    model = transformers.IJepaForImageClassification(transformers.IJepaConfig(image_size=32, **TINY))
    saved(model, {"image_processor_type": "ViTImageProcessor", "size": 32, **SCALING})
    features = extract([Deep(model="net")], pictures)
    assert_allclose(model.classifier(scaled(pictures).new_tensor(features)), model(scaled(pictures)).logits, atol=1e-5)


@pytest.mark.parametrize("kind", ["CLIP", "Siglip", "Siglip2"])
def test_a_model_for_images_and_text_gives_its_part_for_images(extract, transformers, pictures, kind):
    """The class Siglip2 is that of the NaFlex models, which keep an image's shape and take a list of its patches."""
    sizes = {"num_patches": 16} if kind == "Siglip2" else {"image_size": 32}
    config = getattr(transformers, f"{kind}Config")(vision_config={**TINY, **sizes, "patch_size": 16}, text_config=TEXT)
    options = {"max_num_patches": 16} if kind == "Siglip2" else {"size": {"height": 32, "width": 32}, "crop_size": 32}
    model = saved(
        transformers.AutoModel.from_config(config), {"image_processor_type": f"{kind}ImageProcessor", **options}
    )
    pictures[1] = pictures[1].crop((0, 0, 100, 400))
    inputs = transformers.AutoImageProcessor.from_pretrained("net", backend="pil")(pictures, return_tensors="pt")
    expected = model.vision_model(*inputs.values()).pooler_output
    assert_allclose(extract([Deep(model="net")], pictures), expected, atol=1e-5)


@pytest.mark.slow
@pytest.mark.timm
def test_a_network_of_timms_gives_what_timm_does(extract, pictures):
    import timm
    import torch

    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.no_grad():
        expected = model(torch.stack(list(map(prepare, pictures))))
    assert_allclose(extract([Deep(model="timm/resnet18.a1_in1k")], pictures), expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.timm
def test_dinov3s_images_are_prepared_as_torchvision_would(transformers, pictures):
    from lplc.features.network import _preprocessor

    Path("preprocessor_config.json").write_text(json.dumps(DINOV3))
    theirs, ours = transformers.DINOv3ViTImageProcessor.from_pretrained("."), _preprocessor(Path(), "dinov3_vit")
    # Pillow rounds the resized image to whole levels, twice.
    one_level = 1 / 255 / min(SCALING["image_std"])
    assert_allclose(
        *(prepare(pictures, return_tensors="pt").pixel_values for prepare in (theirs, ours)), atol=one_level
    )


def test_without_timm_the_message_says_how_to_install_it(deep_extra, monkeypatch):
    Path("net").mkdir()
    Path("net/config.json").write_text('{"architecture": "resnet18", "pretrained_cfg": {}}')
    monkeypatch.setattr(deep, "find_spec", lambda name: name != "timm")
    with pytest.raises(InputError, match=r"'net' is a network of timm's.* pip install timm"):
        Deep(model="net").identity()


def test_a_repository_of_pickles_is_refused_with_the_reason(deep_extra, monkeypatch):
    Path("copy").mkdir()
    Path("copy/config.json").write_text("{}")
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda *_, **__: "copy")
    with pytest.raises(InputError, match=r"'old/model' has no weights in safetensors.* a pickle can run code"):
        Deep(model="old/model").identity()
    with pytest.raises(NotCachedError):
        Deep(model="old/model").identity(may_download=False)


def test_an_old_transformers_does_not_count_as_the_extra(deep_extra, monkeypatch):
    assert deep.has_deep_extra()
    monkeypatch.setattr("importlib.metadata.version", {"torch": "2.13.0+cpu", "transformers": "5.9.1"}.get)
    assert not deep.has_deep_extra()


def test_a_gated_repository_is_named_as_such(deep_extra, monkeypatch):
    from unittest.mock import Mock

    from huggingface_hub.errors import GatedRepoError

    refusal = GatedRepoError("401", response=Mock(headers={}))
    monkeypatch.setattr("huggingface_hub.snapshot_download", Mock(side_effect=refusal))
    with pytest.raises(InputError, match=r"is gated. Accept its licence.* hf auth login"):
        Deep(model="org/name").identity()


@pytest.fixture
def vit(transformers):
    config = transformers.ViTConfig(image_size=32, **TINY)
    saved(transformers.ViTModel(config), {"image_processor_type": "ViTImageProcessor", "size": 32})


def test_a_device_that_is_absent_is_named_and_none_is_part_of_the_key(extract, vit, pictures, monkeypatch):
    monkeypatch.setattr("lplc.features.devices.accelerator", lambda: None)
    with pytest.raises(InputError, match=r"deep.device is cuda:1, which PyTorch cannot use here: it finds no GPU"):
        extract([Deep(model="net", device="cuda:1")], pictures)
    assert_allclose(extract([Deep(model="net", device="cpu")], pictures), extract([Deep(model="net")], pictures))
    assert len(list(Path("cache/features").iterdir())) == 1
    with pytest.raises(ValueError, match="must be cpu, cuda"):
        Deep(model="net", device="gpu")


@pytest.mark.parametrize("has_it", [True, False])
def test_bfloat16_is_close_and_auto_takes_it_only_where_the_processor_has_it(
    extract, vit, pictures, monkeypatch, has_it
):
    from lplc.features import devices

    assert devices.has_bfloat16(devices.chosen_device("cpu")) in (True, False)
    monkeypatch.setattr(devices, "has_bfloat16", lambda device: has_it)
    exact, rounded, auto = (
        extract([Deep(model="net", dtype=dtype, device="cpu")], pictures) for dtype in ("float32", "bfloat16", "auto")
    )
    assert not np.array_equal(exact, rounded)
    assert agreement(exact, rounded) > 0.999
    assert np.array_equal(auto, rounded if has_it else exact)
    assert len(list(Path("cache/features").iterdir())) == 2


def test_fast_jpeg_changes_the_features_of_a_large_photo_only_a_little(extract, vit, pictures):
    pictures[0].save("large.jpg")
    pictures[0].resize((120, 80)).save("small.jpg")
    paths = [Path("large.jpg"), Path("small.jpg")]
    images = Images(paths, list(map(file_digest, paths)))
    exact, fast = (extract([Deep(model="net", fast_jpeg=fast, mirror=True)], images) for fast in (False, True))
    assert (exact == fast).all(axis=1).tolist() == [False, True]
    assert agreement(exact, fast) > 0.999


@pytest.mark.parametrize("has_it", [True, False])
def test_the_processor_is_asked_for_bfloat16(deep_extra, monkeypatch, has_it):
    import torch

    from lplc.features.devices import has_bfloat16

    assert torch.cpu.get_capabilities()["architecture"] != "x86_64" or "avx512_bf16" in torch.cpu.get_capabilities()
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True} if has_it else {"neon": True})
    assert has_bfloat16(torch.device("cpu")) is has_it


@pytest.mark.parametrize("callers_choice", ["highest", "medium"])
def test_float32_is_never_rounded_and_the_callers_settings_come_back(extract, vit, pictures, callers_choice):
    import torch
    from torch.backends import cuda, cudnn, mkldnn

    def precisions():
        return tuple(kind.fp32_precision for kind in (cudnn.conv, cuda.matmul, mkldnn.conv, mkldnn.matmul))

    seen = set()
    torch.set_float32_matmul_precision(callers_choice)
    try:
        before = precisions()
        with torch.nn.modules.module.register_module_forward_hook(lambda *_: seen.add(precisions())):
            extract([Deep(model="net")], pictures)
        assert (seen, precisions(), before[0]) == ({4 * ("ieee",)}, before, "tf32")
        assert torch.backends.cudnn.allow_tf32  # it raises if the settings were left in a mix
    finally:
        torch.set_float32_matmul_precision("highest")


def test_threads_that_decode_for_a_gpu_leave_the_filters_of_warnings_as_they_were(vit, pictures, monkeypatch):
    import torch

    from lplc.features import network

    paths = [Path("first.png"), Path("second.png")]
    for path, picture in zip(paths, pictures, strict=True):
        picture.save(path)
    net = network.Network(Path("net"), torch.device("cpu"), in_bfloat16=False)
    prepare, opening = net._decoded_and_prepared, Image.open
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    def overlapping_open(*arguments, **options):
        """The first to begin is the first to end, so that the second puts back what the first had set."""
        began, awaited = (second_began, first_ended) if first_began.is_set() else (first_began, second_began)
        began.set()
        assert awaited.wait(60)
        return opening(*arguments, **options)

    def in_turn(images, position):
        assert position == 0 or first_began.wait(60)
        inputs = prepare(images, position)
        first_ended.set()
        return inputs

    monkeypatch.setattr(network, "ThreadPoolExecutor", lambda _: ThreadPoolExecutor(2))
    monkeypatch.setattr(Image, "open", overlapping_open)
    monkeypatch.setattr(net, "_decoded_and_prepared", in_turn)
    before = list(warnings.filters)
    net.rows(Images(paths, list(map(file_digest, paths))), None)
    assert warnings.filters == before
