"""Download a named set into the cache. A copy appears there whole and verified, or not at all."""

import shutil
from pathlib import Path

import pooch
import requests
from filelock import FileLock

from lplc.data.archives import unpack_folder
from lplc.data.copies import download_root, load_copy
from lplc.data.manifests import Manifest, Mirror
from lplc.errors import InputError
from lplc.files import file_digest, writing_to
from lplc.progress import announce, progress_bar

_TIMEOUT_SECONDS = 30


def download(manifest: Manifest) -> Path:
    """Try each mirror in turn, and return the place of the verified copy. A damaged one there is replaced."""
    assert manifest.location is not None
    root = download_root()
    target, staging = root / manifest.location, root / f".{manifest.name}.partial"
    announce(f"Downloading {manifest.title}.\n{manifest.credit}")
    failures = []
    with writing_to(root, "Set LPLC_CACHE to a writable folder with free space."), FileLock(f"{staging}.lock"):
        if _is_sound(manifest, target):  # another process fetched it while this one waited
            return target
        for mirror in manifest.mirrors:
            shutil.rmtree(staging, ignore_errors=True)  # left by a process that was killed
            try:
                staging.mkdir()
                copy = _stage(mirror, staging)
                load_copy(manifest, copy)
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.exists():
                    target.rename(staging / "damaged")
                return copy.rename(target)
            except InputError as error:
                failures.append(f"  {mirror.url}\n    {error}\n")
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    raise InputError(
        f"could not download {manifest.name}:\n{''.join(failures)}"
        f"Try again later, or get the set by hand and put it at {target}, "
        f"or at {manifest.location} below a folder that LPLC_DATA lists."
    )


def _is_sound(manifest: Manifest, path: Path) -> bool:
    try:
        load_copy(manifest, path)
    except InputError:
        return False
    return True


def _stage(mirror: Mirror, staging: Path) -> Path:
    received = staging / "download"
    announce(f"From {mirror.url}")
    try:
        with progress_bar(total=1, unit="B", unit_scale=True) as bar:
            pooch.HTTPDownloader(bar, chunk_size=2**16, timeout=_TIMEOUT_SECONDS)(mirror.url, received, None)
    except requests.RequestException as error:
        raise InputError(_reason(error)) from error
    if mirror.sha256 not in (None, file_digest(received)):
        raise InputError(f"sent another file than expected ({received.stat().st_size} bytes, wrong SHA-256)")
    if mirror.inside is None:
        return received
    unpack_folder(received, mirror.inside, staging / "unpacked")
    return staging / "unpacked"


def _reason(error: requests.RequestException) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.Timeout):
        return f"no answer in {_TIMEOUT_SECONDS} seconds"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer broke off"
    if isinstance(error, requests.exceptions.SSLError):
        return "its TLS certificate could not be verified"
    if isinstance(error, requests.ConnectionError):
        return "no connection: the network or the host is down"
    return str(error)
