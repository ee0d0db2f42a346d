"""Take images through a step in worker processes, and show a step their mirror images."""

from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from PIL import Image
from sklearn.utils import gen_batches
from threadpoolctl import threadpool_limits

from lplc.features.step import Extractor, Images, ImageStep, Matrix, Step
from lplc.files import value_digest
from lplc.workers import Cores, in_workers

CHUNK = 128  # images; the most work that a worker loses in an interruption


@dataclass(frozen=True)
class Mirrored:
    """Images as a step mirrors them. They have digests of their own, so the cache keeps them like any others."""

    originals: Images
    step: ImageStep

    @cached_property
    def digests(self) -> Sequence[str]:
        return [value_digest(["mirrored", digest]) for digest in self.originals.digests]

    def __len__(self) -> int:
        return len(self.originals)

    def __iter__(self) -> Iterator[Image.Image]:
        return map(self.step.mirrored, self.originals)

    def take(self, positions: Collection[int]) -> Self:
        return replace(self, originals=self.originals.take(positions))

    def needing_only(self, side: int) -> Self:
        return replace(self, originals=self.originals.needing_only(side))


def extract(step: Step, extractor: Extractor, cores: Cores, images: Images) -> Generator[Matrix]:
    """Yield the features of the images in order, a chunk at a time. ``extractor`` makes them, in worker processes."""
    readers = [part for part in step.parts() if isinstance(part, ImageStep)]
    size = min(reader.chunk_size() or CHUNK for reader in readers)
    chunks = [images.take(range(len(images))[batch]) for batch in gen_batches(len(images), size)]
    n_workers = min(cores.total, *(reader.most_workers() or len(chunks) for reader in readers), len(chunks))
    calls = ((extractor, chunk) for chunk in chunks)
    runs_user_code = any(reader.runs_user_code for reader in readers)
    # In order, a chunk's error is raised only after all earlier chunks were yielded, so their work is not lost.
    yield from in_workers(_extract_chunk, calls, Cores(n_workers, 1), runs_user_code=runs_user_code)


def _extract_chunk(extractor: Extractor, images: Images) -> Matrix:
    with threadpool_limits(1):
        return extractor(images)
