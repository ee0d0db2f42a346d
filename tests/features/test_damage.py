"""A cached file that is damaged is made again, with a warning, and no result changes."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import lplc
from lplc.errors import InputError
from lplc.features import cache

FEATURES = Path("cache/features")
STEPS = [{"spatial_pyramid": {"words": 4, "fit_on": "all"}}, {"pca": {"n_components": 3, "fit_on": "all"}}]

pytestmark = pytest.mark.usefixtures("small_chunks")


def flip_a_bit(content):
    middle = 2 * len(content) // 3
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = {
    "zeros at the end": lambda content: content[:-64] + bytes(64),
    "one bit": flip_a_bit,
    "cut short": lambda content: content[: len(content) // 2],
    "emptied": lambda content: b"",
    "lines swapped or bytes added": lambda content: b"\n".join(reversed(content.split(b"\n"))) + b"\xff",
}


def spoil(path, damage="zeros at the end"):
    path.write_bytes(DAMAGE[damage](path.read_bytes()))


def cached_files():
    return {path: path.read_bytes() for path in FEATURES.rglob("*.*") if path.name != ".lock"}


def named_as_damaged(caplog):
    """The names of the files that the warnings so far call damaged."""
    warnings = [record for record in caplog.records if record.levelname == "WARNING" and "damaged" in record.msg]
    return sorted(record.args[0].name for record in warnings)


def interrupt_after_two_chunks(config_file, photos):
    """Run with an image that cannot be read, and then restore that image."""
    whole = (photos / "1/09.jpg").read_bytes()
    (photos / "1/09.jpg").write_bytes(b"")
    with pytest.raises(InputError, match="8 images are kept"):
        lplc.run(config_file, jobs=1)
    (photos / "1/09.jpg").write_bytes(whole)


def test_zeros_at_the_end_of_a_tables_features_change_no_score(small, caplog):
    config = small(features=[{"pca": {"n_components": 30, "fit_on": "all"}}], methods={"crc": {}})
    columns = ["split", "accuracy"]
    before = lplc.run(config, jobs=1)[columns]
    (path,) = FEATURES.rglob("*.npy")
    path.write_bytes(path.read_bytes()[: -(2**16)] + bytes(2**16))
    assert_frame_equal(lplc.run(config, jobs=1, force=True)[columns], before)
    assert named_as_damaged(caplog) == ["features.npy"]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["", ".receipt"], ids=["file", "receipt"])
def test_every_kind_of_file_is_made_again(config, caplog, suffix, damage):
    lplc.run(config(*STEPS), jobs=1)
    sound = cached_files()
    paths = list(FEATURES.rglob("*.np?"))  # the codebook, the images' rows, and the PCA's rows
    assert len(paths) == 3
    for path in paths:
        spoil(path.with_suffix(suffix or path.suffix), damage)
    lplc.run(config(*STEPS), jobs=1)
    assert named_as_damaged(caplog) == sorted(path.name for path in paths)
    assert cached_files() == sound


def test_a_file_without_a_receipt_is_made_again_and_a_deleted_file_is_no_damage(config, caplog):
    lplc.run(config(*STEPS), jobs=1)
    sound = cached_files()
    for name in ("state.npz", "features.receipt"):
        next(FEATURES.rglob(name)).unlink()
    lplc.run(config(*STEPS), jobs=1)
    assert named_as_damaged(caplog) == ["features.npy"]
    assert cached_files() == sound


def test_a_sound_file_in_the_place_of_another_is_made_again(config, caplog):
    config_file = config({"pca": {"n_components": 2}})
    lplc.run(config_file, jobs=1)
    sound = cached_files()
    shutil.copytree(*FEATURES.glob("pca-*"), dirs_exist_ok=True)  # one split's over the other's
    lplc.run(config_file, jobs=1)
    assert named_as_damaged(caplog) == ["features.npy"]
    assert cached_files() == sound


@pytest.mark.parametrize(
    ("suffix", "damage"), [(".npy", "one bit"), (".npy", "cut short"), (".receipt", "one bit"), (".receipt", "emptied")]
)
def test_a_damaged_chunk_is_extracted_again_and_a_sound_one_is_not(config, photos, caplog, work, suffix, damage):
    lplc.run(config(), jobs=1)
    sound = cached_files()
    shutil.rmtree(FEATURES)
    interrupt_after_two_chunks(config(), photos)
    chunk = min(FEATURES.rglob("chunk-*.npy"))
    spoil(chunk.with_suffix(suffix), damage)
    work.clear()
    lplc.run(config(), jobs=1)
    assert (named_as_damaged(caplog), len(work)) == ([chunk.name], 8)
    assert cached_files() == sound


def test_damage_in_an_earlier_sets_features_is_not_copied_into_a_new_sets(config, photos, caplog):
    lplc.run(config(), jobs=1)
    (earlier,) = FEATURES.rglob("*.npy")
    spoil(earlier)
    (photos / "0/00.jpg").unlink()
    lplc.run(config(), jobs=1)
    assert named_as_damaged(caplog) == [earlier.name]
    made = cached_files()
    shutil.rmtree(FEATURES)
    lplc.run(config(), jobs=1)
    assert cached_files() == made


def test_a_chunk_that_is_damaged_during_the_extraction_is_not_joined(config, monkeypatch, work):
    def write_and_spoil(path, *arguments):
        write(path, *arguments)
        if len(work) == 4:
            spoil(path)

    write = cache._write
    with monkeypatch.context() as patch:
        patch.setattr(cache, "_write", write_and_spoil)
        with pytest.raises(InputError, match="damaged or deleted soon after it was written"):
            lplc.run(config(), jobs=1)
    assert all(path.name.startswith("chunk-") for path in cached_files())
    lplc.run(config(), jobs=1)
    assert len(work) == 12 + 4


def test_a_dry_run_trusts_no_damaged_file_and_leaves_it_there(config, cli):
    lplc.run(config(), jobs=1)
    spoil(next(FEATURES.rglob("*.npy")))
    before = cached_files()
    assert "Would compute their features" in cli("run", config(), "--dry-run").stdout
    assert cached_files() == before


def test_each_run_reads_each_file_once_to_verify_it(small, photos, monkeypatch):
    # The splits, the folds and the table's note all ask for the near copies.
    config = small(
        dataset={"loader": "images", "path": "photos"},
        features=["pixels", {"pca": {"n_components": 3, "fit_on": "all"}}, "center"],
        protocol={"train_per_class": 3, "splits": 3, "keep_together": "near_copies"},
        methods={"llc": {"tune": False}},
    )
    lplc.run(config, jobs=1)
    read, file_digest = Counter(), cache.file_digest
    monkeypatch.setattr(cache, "file_digest", lambda path: read.update([path]) or file_digest(path))
    for n_runs in (1, 2):
        lplc.run(config, jobs=1)
        assert list(read.values()) == 4 * [n_runs]  # the thumbnails, the groups of copies, the pixels and the PCA
