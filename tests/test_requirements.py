"""What pyproject.toml lets pip install must work. `make test-lowest` runs these tests on the floors."""

import re
import tomllib
from importlib.metadata import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from PIL import features

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
REQUIREMENTS = [Requirement(line) for line in PROJECT["dependencies"]]


def is_allowed(name, version, system, machine):
    environment = {"sys_platform": system, "platform_machine": machine}
    return all(
        version in requirement.specifier
        for requirement in REQUIREMENTS
        if requirement.name == name and (requirement.marker is None or requirement.marker.evaluate(environment))
    )


def test_the_ends_of_the_allowed_pythons_are_those_that_are_tested():
    allowed = list(SpecifierSet(PROJECT["requires-python"]).filter(f"3.{minor}" for minor in range(100)))
    ends = [allowed[0], allowed[-1]]
    assert re.findall(r"^\w+EST_PYTHON \?= (.+)", (ROOT / "Makefile").read_text("utf-8"), re.M) == ends
    assert re.findall(r'target: .*python: "(.+)"', (ROOT / ".github/workflows/ci.yml").read_text("utf-8")) == ends


def test_only_intel_macs_are_held_to_the_last_numba_with_wheels_for_them():
    assert is_allowed("numba", "0.62.1", "darwin", "x86_64")
    assert not is_allowed("numba", "0.63.0", "darwin", "x86_64")
    assert is_allowed("numba", "0.63.0", "darwin", "arm64")
    assert is_allowed("numba", "0.63.0", "linux", "x86_64")


def test_no_joblib_is_allowed_that_prints_tracebacks_on_new_pythons():
    assert not is_allowed("joblib", "1.5.1", "linux", "x86_64")


def test_pillow_reads_avif():
    assert features.check("avif")


@pytest.mark.parametrize("name", sorted({requirement.name for requirement in REQUIREMENTS}))
def test_no_dependency_is_under_the_gpl(name):
    fields = metadata(name)
    licences = [*fields.get_all("License-Expression", []), *fields.get_all("Classifier", [])]
    assert not [licence for licence in licences if re.search(r"\bA?GPL", licence)]
