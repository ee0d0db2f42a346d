"""The code and the machine that a run used."""

import json
import platform
import re
import shutil
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_info

from lplc import __version__
from lplc.sources import PACKAGE


def provenance() -> dict[str, Any]:
    packages = {name: metadata.version(name) for name in ("numpy", "scipy", "scikit-learn", "numba", "pillow")}
    return {
        "versions": {"lplc": __version__, "python": platform.python_version(), **packages},
        "commit": _commit(),
        **machine(),
    }


def machine() -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cpu": cpu_name(),
        "blas": [
            {key: pool.get(key) for key in ("internal_api", "version", "architecture")}
            for pool in threadpool_info()
            if pool["user_api"] == "blas"
        ],
    }


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    match = re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE) if info.exists() else None
    return match[1] if match else platform.processor() or platform.machine()


def _commit() -> str | None:
    """Of a checkout, with ``-dirty`` if it has changes, or the one that pip installed from git.

    Changed results do not count, or all but the first of those that are renewed together would be dirty.
    """
    if (PACKAGE.parent / ".git").exists() and shutil.which("git"):
        commit = _git("rev-parse", "--verify", "--quiet", "HEAD")
        changes = _git("status", "--porcelain", "--untracked-files=no", "--", ".", ":!results", ":!leaderboard")
        return f"{commit}-dirty" if commit and changes else commit or None
    for installed in metadata.distributions(name="lplc", path=[str(PACKAGE.parent)]):
        return json.loads(installed.read_text("direct_url.json") or "{}").get("vcs_info", {}).get("commit_id")
    return None


def _git(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=PACKAGE.parent, capture_output=True, text=True).stdout.strip()
