"""Features of pretrained networks on the CPU, beside a plain loop over transformers. Both sides use all cores.

Loading the network is not timed. The last column is the least cosine between the two sides' features of an image.
Both sides compute in float32, but for lplc in one more line on a processor that has bfloat16.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import RATE, Figure
from PIL import Image
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from lplc.config.loading import load_config
from lplc.experiment.datasets import load_samples
from lplc.features.extraction import extract
from lplc.models.model import images_of
from lplc.workers import end_workers, share_cores

N_IMAGES, BATCH, TARGET = 128, 32, 1.5
CAMERA = 4000, 3000


def plain_loop(step):
    """The loop of the transformers manual, in batches."""
    import torch
    import transformers

    torch.set_num_threads(share_cores(None).total)
    prepare = transformers.AutoImageProcessor.from_pretrained(step.model, revision=step.revision)
    model = transformers.AutoModel.from_pretrained(step.model, revision=step.revision).eval()

    def features(files):
        rows = []
        for first in range(0, len(files), BATCH):
            images = [Image.open(file).convert("RGB") for file in files[first : first + BATCH]]
            with torch.no_grad():
                rows.append(model(**prepare(images, return_tensors="pt")).pooler_output.flatten(1))
        return torch.cat(rows).numpy()

    return features


def lplc_loop(step):
    step.identity()  # downloads the network
    return lambda files: np.concatenate(list(extract(step, step.extractor({}), share_cores(None), images_of(files))))


def compared(what, step, files, warm_up):
    rates, features = [], []
    with threadpool_limits(share_cores(None).total):
        for loop, first in ((plain_loop(step), warm_up[:BATCH]), (lplc_loop(step), warm_up)):
            loop(first)
            started = time.perf_counter()
            features.append(normalize(loop(files).astype(float)))
            rates.append(len(files) / (time.perf_counter() - started))
    cosine = np.vecdot(*features).min()
    quality = {"quality": "cosine", "lplc_quality": cosine, "is_as_good": cosine > 0.999}
    return Figure(what, "a transformers loop", *rates, RATE, target=TARGET, **quality)


def figures():
    from lplc.features.devices import chosen_device, has_bfloat16

    config = load_config("flowers102")
    sources = load_samples(config.dataset).values.sources
    files = sources[:: len(sources) // N_IMAGES][:N_IMAGES]
    warm_up = files[: BATCH * share_cores(None).total]  # a chunk for each worker
    dinov2 = load_config("best/flowers102").feature_grid[0][0].model_copy(update={"fast_jpeg": True})
    yield compared("ResNet-50 on Flowers", config.features[0], files, warm_up)
    yield compared("DINOv2-small on Flowers", dinov2, files, warm_up)
    if has_bfloat16(chosen_device("cpu")):
        in_bfloat16 = dinov2.model_copy(update={"dtype": "bfloat16"})
        yield compared("DINOv2-small on Flowers, lplc in bfloat16", in_bfloat16, files, warm_up)
    with TemporaryDirectory() as folder:
        large = [Path(folder, f"{number}.jpg") for number in range(N_IMAGES // 2)]
        for file, source in zip(large, files[::2], strict=True):
            Image.open(source).resize(CAMERA).save(file, quality=90)
        yield compared("DINOv2-small on 12-megapixel JPEGs", dinov2, large, warm_up)
    end_workers()
