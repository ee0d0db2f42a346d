"""The feature steps that ``lplc init`` writes, chosen by a look at the samples."""

from dataclasses import dataclass, field

import numpy as np

from lplc.data.images import Images
from lplc.errors import counted
from lplc.experiment.scales import MOST_LANDMARKS, MOST_MEASUREMENTS, has_mixed_units
from lplc.features.deep import INSTALL_COMMAND, has_deep_extra

_PROBED_IMAGES = 24
_NETWORK = "facebook/dinov2-small"
_REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_NETWORK_WIDTH, _PYRAMID_WIDTH = 384, 512 * 21
# What each kind of features takes once, and for each image, beside its decoding.
_SECONDS = {"pixels": (0, 0.001), "network": (15, 0.16), "pyramid": (0, 0.035)}
_CODEBOOK_SECONDS = (1, 0.015)  # the same, for the codebook of each split
_PIXEL_SECONDS = 1e-8


@dataclass(frozen=True)
class FirstFeatures:
    lines: list[str]  # of the config
    width: int  # about how many features they give
    remarks: list[str] = field(default_factory=list)  # for the terminal
    seconds: float = 0  # that one core needs for all samples, in the unit of `first_time`
    split_seconds: float = 0  # and again in each split


def first_features(values: Images | np.ndarray, image_shape: list[int] | None, n_train: int) -> FirstFeatures:
    """Choose the steps. ``image_shape`` is that of a table's rows, where they are images."""
    if image_shape:
        pixels = f"  - pixels: {{size: {image_shape}}}  # every pixel of a row; any other image step may take its place"
        return FirstFeatures([pixels, "  - unit_norm"], image_shape[0] * image_shape[1])
    return _for_image_files(values) if isinstance(values, Images) else _for_rows(values, n_train)


def _for_rows(rows: np.ndarray, n_train: int) -> FirstFeatures:
    width = rows.shape[1]
    has, standardize = (
        f"A sample has {counted(width, 'feature')}",
        "  - standardize  # so that no unit outweighs another",
    )
    if width > MOST_MEASUREMENTS and has_mixed_units(rows):
        remark = f"{has}, of which some would dwarf the others. So they are standardised."
        return FirstFeatures([standardize, "  - unit_norm"], width, [remark])
    if width > MOST_MEASUREMENTS:
        further = f"  # {has}. Further steps: center, standardize, sqrt, pca, kernel."
        return FirstFeatures([further, "  - unit_norm"], width)
    lines = [
        standardize,
        f"  - kernel: {{most_landmarks: {MOST_LANDMARKS}}}  # a feature for each training sample, up to so many",
    ]
    remark = f"{has}, and the dictionary methods need many more. So they are standardised and go through a kernel."
    return FirstFeatures(lines, min(n_train, MOST_LANDMARKS), [remark])


def _for_image_files(images: Images) -> FirstFeatures:
    """Images that are small, or of one moderate size, are taken to be aligned. Others with many greys are photos."""
    probed = images.take(range(0, len(images), 1 + len(images) // _PROBED_IMAGES))
    sizes, is_detailed, has_color = zip(
        *((image.size, image.convert("L").entropy() > 4, _has_color(np.asarray(image))) for image in probed),
        strict=True,
    )
    width, height = np.median(sizes, axis=0)
    is_tiny, is_uniform = min(width, height) < 100, len(set(sizes)) == 1 and max(width, height) <= 256
    are_photos = not (is_tiny or is_uniform) and np.mean(is_detailed) > 0.5 and len(images) >= 8
    shrink = min(1, 32 / np.sqrt(width * height), 512 / max(width, height))
    size = [max(1, round(side * shrink)) for side in (height, width)]

    # Each split learns a codebook of its own, so k-means is kept short.
    pyramid = "spatial_pyramid: {words: 512, max_iter: 5, mirror: true, fast_jpeg: true}"
    options = {
        "pixels": [f"- pixels: {{size: {size}}}  # grey levels, for aligned images such as faces"],
        "network": [
            "- deep:  # a pretrained network, which is by far the best for photos; needs PyTorch and transformers",
            f"    {{model: {_NETWORK}, revision: {_REVISION}, dtype: auto, fast_jpeg: true}}",
        ],
        "pyramid": [f"- {pyramid}  # for photos, with no network"],
    }
    if in_color := np.mean(has_color) > 0.5:
        options["pyramid"] = [
            "- join:  # shapes and colours, for photos, with no network",
            f"    - [{pyramid}]",
            "    - [color_histogram: {rings: 3, fast_jpeg: true}, sqrt, sqrt]",
        ]
    if not are_photos:
        chosen, n_features, remarks = "pixels", size[0] * size[1], []
        if in_color and not is_tiny:
            remarks = [
                "The images seem to be aligned, as faces are, so the features are their grey levels. If they are "
                "photos of things, one of the steps in the config's comments will do far better."
            ]
    elif has_deep_extra():
        chosen, n_features = "network", _NETWORK_WIDTH
        remarks = [f"These are photos, so the features are those of {_NETWORK}. Its first use downloads 88 MB."]
    else:
        chosen, n_features = "pyramid", _PYRAMID_WIDTH
        seen = "shapes and colours" if in_color else "shapes"
        remarks = [
            f"These are photos, so the features are their {seen}. If left and right tell the classes apart, as for "
            "arrows, remove `mirror` from the config.",
            "A pretrained network would make far fewer mistakes. init takes one once the extra `deep` is installed: "
            + INSTALL_COMMAND,
        ]
    others = [f"  # {line}" for name, lines in options.items() if name != chosen for line in lines]
    lines = [*(f"  {line}" for line in options[chosen]), "  - unit_norm", "  # In place of the first step:", *others]
    once, each = _SECONDS[chosen]
    seconds = once + len(images) * (each + _PIXEL_SECONDS * width * height)
    split_seconds = _CODEBOOK_SECONDS[0] + len(images) * _CODEBOOK_SECONDS[1] if chosen == "pyramid" else 0
    return FirstFeatures(lines, n_features, remarks, seconds, split_seconds)


def _has_color(levels: np.ndarray) -> bool:
    """A grey image may be stored in three channels, which a JPEG's rounding leaves a little apart."""
    return levels.ndim == 3 and np.ptp(levels[::4, ::4], axis=2).mean() > 4
