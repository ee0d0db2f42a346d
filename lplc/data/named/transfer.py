"""Get one file over HTTP: wait for a busy host, resume a broken transfer, end an endless one, and say why it failed."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader, ProtocolError

from lplc.errors import InputError
from lplc.limits import gigabytes
from lplc.progress import announce, progress_bar


class _Retry(Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Say how long the wait is. With a malformed header, it is that of a host which sends none."""
        try:
            seconds = super().parse_retry_after(retry_after)
        except InvalidHeader:
            return 0
        announce(f"The host is busy. Waiting for {seconds:.0f} seconds.")
        return seconds

    def increment(self, *arguments: Any, **options: Any) -> Any:
        if response := options.get("response"):
            response.close()  # or urllib3 would read the error page to its end, which may never come
        return super().increment(*arguments, **options)


# This covers a request up to its headers. An absent host gets fewer tries, since another mirror may be waiting.
RETRY = _Retry(
    total=3,
    connect=2,
    read=2,
    other=0,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    retry_after_max=60,
    raise_on_status=False,
)
MOST_TRANSFERS = 6
MOST_BYTES = 2**32
# A transfer may fall behind the slowest rate by so many seconds. A faster stretch earns it no more than that.
SLOWEST_BYTES_PER_SECOND = 2**12
SLACK_SECONDS = 60
_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 2**16
_PROBE_BYTES = 1024
_BROKE_OFF = "the transfer broke off"
# The first that fits counts: some timeouts and all TLS errors are connection errors too.
_REASONS = {
    requests.Timeout: f"no answer in {_TIMEOUT_SECONDS} seconds",
    ProtocolError: _BROKE_OFF,
    requests.exceptions.SSLError: "its TLS certificate could not be verified",
    requests.ConnectionError: "no connection: the network is down, or the host does not answer",
}


def receive(url: str, path: Path) -> None:
    """Download a file. A transfer that breaks off goes on from the bytes at hand, if the host can send the rest."""
    size: int | None = None
    version = None
    n_fruitless = furthest = 0
    with path.open("w+b") as file:
        while n_fruitless < MOST_TRANSFERS:
            n_received = file.tell()
            n_fruitless += n_received < furthest + _CHUNK_BYTES  # one that got well beyond all before does not count
            furthest = max(furthest, n_received)
            rest = f"{n_received}-" if n_received and size else None
            with _get(url, rest) as response:
                if rest is None or response.status_code == requests.codes.ok:
                    # This is the whole file, even if the rest was asked for.
                    file.truncate(file.seek(0))
                    size = None if _was_compressed(response) else response.raw.length_remaining
                    version = _version(response)
                elif not (size and _is_the_rest(response, n_received, size) and _version(response) == version):
                    announce("The file has changed on the host, so its download starts again.")
                    file.truncate(file.seek(0))
                    continue
                if _append(response, file, size):
                    file.seek(0)
                    _refuse_stand_in(file.read(_PROBE_BYTES))
                    return
            announce(f"The transfer broke off after {file.tell():,} bytes.")
    raise InputError(f"{_BROKE_OFF} {MOST_TRANSFERS} times")


def probe(url: str) -> None:
    """Check that the address serves a file, by reading its first bytes. Some hosts refuse a HEAD request."""
    with _get(url, f"0-{_PROBE_BYTES - 1}") as response:
        response.raise_for_status()
        _refuse_stand_in(bytes(islice(chain.from_iterable(_chunks(response, 0)), _PROBE_BYTES)))


@contextmanager
def _get(url: str, byte_range: str | None) -> Iterator[requests.Response]:
    """Request a file or a range of it, and leave its body unread. Any failure becomes an ``InputError``."""
    # A range counts the bytes as they are sent, so they must not be compressed on the way.
    headers = {"Accept-Encoding": "identity"}
    if byte_range:
        headers["Range"] = f"bytes={byte_range}"
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            # requests would read a redirect's page to its end, too.
            session.hooks["response"].append(lambda answer, **_: answer.close() if answer.is_redirect else None)
            with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                if response.status_code == requests.codes.accepted:
                    raise InputError("answered 202 Accepted with no file, as hosts do that admit only browsers")
                # A range beyond the end means that the file has shrunk, which the caller can deal with.
                if not (byte_range and response.status_code == requests.codes.range_not_satisfiable):
                    response.raise_for_status()
                yield response
    except (requests.RequestException, HTTPError, ValueError) as error:  # the last, for a redirect to no address
        raise InputError(_reason(error)) from error


def _was_compressed(response: requests.Response) -> bool:
    """Tell whether the host compressed the file on the way. Some hosts give a .tgz its own compression as encoding."""
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    return encoding not in ("identity", "x-gzip") and not urlsplit(response.url).path.endswith("gz")


def _version(response: requests.Response) -> tuple[str | None, str | None]:
    """Return the headers that change when the file does. Where a host sends neither, only the digest can tell."""
    return response.headers.get("ETag"), response.headers.get("Last-Modified")


def _is_the_rest(response: requests.Response, n_received: int, size: int) -> bool:
    return response.headers.get("Content-Range") == f"bytes {n_received}-{size - 1}/{size}"


def _append(response: requests.Response, file: BinaryIO, size: int | None) -> bool:
    """Write the body to the file, and return whether all of it came."""
    with progress_bar(initial=file.tell(), total=size, unit="B", unit_scale=True) as bar:
        try:
            for chunk in _chunks(response, file.tell()):
                bar.update(file.write(chunk))
        except HTTPError:
            return False
    return True


def _chunks(response: requests.Response, n_received: int) -> Iterator[bytes]:
    """Yield the body as it arrives, within the limits of size and rate. ``n_received`` bytes came before it."""
    deadline = monotonic() + SLACK_SECONDS
    while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=_was_compressed(response)):
        n_received += len(chunk)
        if n_received + (response.raw.length_remaining or 0) > MOST_BYTES:
            raise InputError(f"the file has over {gigabytes(MOST_BYTES)}, which is the limit of a download")
        deadline = min(deadline + len(chunk) / SLOWEST_BYTES_PER_SECOND, monotonic() + SLACK_SECONDS)
        if monotonic() > deadline:
            raise InputError(f"sent less than {SLOWEST_BYTES_PER_SECOND:,} bytes a second, which is the limit")
        yield chunk


def _refuse_stand_in(start: bytes) -> None:
    """Refuse what hosts send in place of a file. Its first bytes tell more than its type, which is often wrong."""
    if not start:
        raise InputError("sent an empty file")
    if start.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        raise InputError("sent a web page in place of the file")
    if start.startswith(b"version https://git-lfs"):
        raise InputError("sent a Git LFS pointer in place of the file")


def _reason(error: Exception) -> str:
    """Say in a few words why a request failed."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ProxyError):
        return f"the proxy failed: {error.args[0].reason.original_error}"
    return next((reason for kind, reason in _REASONS.items() if isinstance(error, kind)), str(error))
