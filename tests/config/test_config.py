import codecs
import os
import re
from pathlib import Path

import pytest

from lplc.config.layers import merge, override
from lplc.config.loading import load_config
from lplc.errors import InputError

BASE = """\
name: first
dataset: {loader: yale}
protocol:
  train_per_class: 6
  splits: 3
methods:
  lplc-hdl:
    params: {lambda: 1e4, eta: 1e-3}
    chosen: split-0
    paper: {mean: 97.01, std: 2.6}
    bounds: [90, 99]
  crc: {}
"""


def load(text=BASE, *assignments):
    Path("base.yaml").write_text(BASE)
    Path("config.yaml").write_text(text)
    return load_config("config.yaml", [override(assignment) for assignment in assignments])


def lam(config):
    return config.methods["lplc-hdl"].resolved_params()["lam"]


@pytest.mark.parametrize("text", ["1e3", "1.0e3", "1E+3", "1000", "1_000", "01000", "1000.", ".1e4"])
def test_numbers_are_read_as_people_write_them(text):
    assert lam(load(BASE.replace("1e4", text))) == 1000
    assert lam(load(BASE, f"methods.lplc-hdl.params.lambda={text}")) == 1000


def test_defaults():
    config = load("dataset: {loader: yale}\nprotocol: {train_per_class: 2}\nmethods:\n  crc:\n")
    assert (config.name, config.protocol.splits, config.protocol.seed) == ("config", 10, 0)
    assert [step.describe() for step in config.features] == ["32 x 32 grey levels", "unit norm"]
    assert config.methods["crc"].resolved_params() == {"lam": "auto"}


def test_a_bundled_config_is_named_by_its_path():
    assert load_config("variants/lfw-unaligned").name == "variants/lfw-unaligned"


@pytest.mark.parametrize(
    "data",
    [codecs.BOM_UTF8 + BASE.encode(), BASE.replace("\n", "\r\n").encode(), BASE.encode("utf-16")],
    ids=["byte-order mark", "CRLF", "UTF-16"],
)
def test_a_file_as_editors_save_it_equals_the_clean_one(data):
    Path("données brutes").mkdir()
    Path("données brutes/my config.yml").write_bytes(data)
    assert load_config("données brutes/my config.yml") == load()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  splits: 3", "  splits: 3\n  splits: 4", "the key 'splits' is given twice, on lines 5 and 6"),
        ("splits:", "slpits:", "protocol.slpits: unknown key 'slpits'. Did you mean 'splits'?"),
        ("crc:", "crd:", "methods.crd: unknown method 'crd'. Did you mean 'crc'?"),
        ("lambda", "lamda", "methods.lplc-hdl.params.lamda: unknown parameter 'lamda'. Did you mean 'lambda'?"),
        ("loader: yale", "loader: Yale", "dataset.loader: unknown loader 'Yale'. Did you mean 'yale'?"),
        ("splits: 3", "splits: true", "protocol.splits: must be a valid integer, not true"),
        ("splits: 3", "splits: 0", "protocol.splits: must be greater than or equal to 1"),
        ("splits: 3", "train_fraction: 0.5", "protocol: has both train_per_class and train_fraction"),
        ("train_per_class: 6", "seed: 1", "protocol: needs one of train_per_class"),
        ("eta: 1e-3", "gamma: .nan", "methods.lplc-hdl.params.gamma: must be a number from 0, not nan"),
        ("splits: 3", "metric: f1", "protocol.metric: unknown metric 'f1'"),
        ("train_per_class: 6", "split: pooled", "protocol: needs one of train_per_class"),
        ("eta: 1e-3", "gamma: 0,01", "write numbers without commas"),
        ("eta: 1e-3", "shared_atoms: -1", "params.shared_atoms: must be a whole number from 0, not -1"),
        ("eta: 1e-3", "lam: 3", "params.lam: is another name for lambda"),
        ("[90, 99]", "[99, 90]", "bounds: must be [lowest, highest]"),
        ("mean: 97.01", "mean: 970.1", "paper.mean: must be less than or equal to 100"),
        ("crc: {}", "crc: {quoted: true}", "methods.crc.paper: is missing"),
        ("crc: {}", "crc: {lambda: 1}", "methods.crc.lambda: is a parameter, so it belongs in `params"),
        ("name: first", "extends: configs/yale.yaml", "Did you mean 'yale'?"),
        ("name: first", "extends: ~nobody-at-all/yale", "there is no file ~nobody-at-all/yale"),
        ("crc: {}", "crc: 0.1", "methods.crc: must be a mapping, not 0.1"),
        ("name: first", "name: ../up", "name: names a folder below results/"),
        ("name: first", "features: [unit-norm]", "features[0]: unknown feature step 'unit-norm'. Did you mean"),
        ("name: first", "features: [pixels: {size: [-4, 4]}]", "features[0].pixels.size[0]: must be greater"),
        ("name: first", "features: [unit_norm, pixels]", "features[1]: pixels needs images, so it must be the first"),
        ("loader: yale}", "loader: digits}\nfeatures: [pixels]", "pixels needs images, and digits has none"),
        ("dataset: {loader: yale}", "", "dataset: is missing"),
        ("  splits", "\tsplits", "(line 5). Indent with spaces, not tabs."),
        ("dataset: {", "dataset:\xa0{", "(line 2). It has no-break spaces"),
        ("  splits", "\xa0\xa0splits", "It has no-break spaces"),
        ("name: first", "name: first\xa0", "(line 1). It has no-break spaces"),
        ("[90, 99]", "[90,\xa099]", "It has no-break spaces"),
        ("{loader: yale}", "{loader: yale", "(line 2)"),
        ("{loader: yale}", "!!python/object/apply:os.getcwd []", "could not determine a constructor"),
        ("name: first", "extends: yael", "unknown bundled config 'yael'. Did you mean 'yale'?"),
        ("name: first", "x: &x [*x]", "with its aliases expanded"),
        (BASE, "", "is not a config"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(old, new, message):
    with pytest.raises(InputError, match=rf"^config\.yaml.*{re.escape(message)}"):
        load(BASE.replace(old, new))


@pytest.mark.parametrize(
    "assignment", ["protocol.splits", "protocol..splits=1", "protocol.splits=x", "features.0=a", "a=["]
)
def test_a_wrong_option_is_blamed_and_not_the_file(assignment):
    with pytest.raises(InputError, match=f"^--set {re.escape(assignment)}: "):
        load(BASE, assignment)


def test_a_mistake_in_an_extended_file_is_blamed_on_it():
    Path("wrong.yaml").write_text(BASE.replace("splits: 3", "splits: many"))
    with pytest.raises(InputError, match=r"^wrong\.yaml: protocol\.splits"):
        load("extends: wrong.yaml\nprotocol: {seed: 1}")


def test_a_circle_of_extends_is_refused():
    with pytest.raises(InputError, match="goes in a circle"):
        load("extends: config.yaml")


def test_merging():
    base = {"a": {"b": 1, "c": [1, 2], "d": 2}, "e": 3}
    assert merge(base, {"a": {"b": None, "c": [3]}, "f": 4}) == {"a": {"c": [3], "d": 2}, "e": 3, "f": 4}
    assert base == {"a": {"b": 1, "c": [1, 2], "d": 2}, "e": 3}


def test_a_variant_states_only_what_differs_and_inherits_no_name_or_bounds():
    config = load("extends: base.yaml\nmethods: {crc: null, svm: {params: {C: 3}}}")
    assert (config.name, list(config.methods), config.not_comparable) == ("config", ["lplc-hdl", "svm"], None)
    row = config.methods["lplc-hdl"]
    assert (lam(config), row.bounds, row.chosen, row.paper.mean) == (1e4, None, "split-0", 97.01)


def test_removing_a_row_that_is_not_there_is_refused():
    with pytest.raises(InputError, match=r"To add the row, give it the value \{\}"):
        load("extends: base.yaml\nmethods:\n  svm:\n")


def test_a_variant_cannot_inherit_one_spelling_of_lambda_and_set_the_other_unnoticed():
    with pytest.raises(InputError, match="Write lambda"):
        load(BASE, "methods.lplc-hdl.params.lam=3")


def test_paths_are_relative_to_the_file_that_states_them(tmp_path):
    Path("far/away").mkdir(parents=True)
    Path("far/parent.yaml").write_text(BASE.replace("loader: yale", "loader: yale, path: faces"))
    Path("far/away/child.yaml").write_text("extends: ../parent.yaml")
    assert load_config("far/away/child.yaml").dataset.path == str((tmp_path / "far/faces").resolve())


def test_null_leaves_a_parameter_out_whether_or_not_it_was_set():
    config = load(BASE, "methods.lplc-hdl.params.lambda=null", "methods.crc.params.lambda=null")
    assert (lam(config), config.methods["crc"].resolved_params()) == ("auto", {"lam": "auto"})


def test_a_change_that_clashes_with_a_sound_base_is_blamed():
    with pytest.raises(InputError, match=r"^config\.yaml: methods\.lplc-hdl\.params\.eta: unknown parameter"):
        load("extends: base.yaml\nmethods: {lplc-hdl: {method: crc}}")


@pytest.mark.parametrize("more", ["", ", params: null"])
def test_quoting_an_inherited_row_stops_it_from_running(more):
    row = load(f"extends: base.yaml\nmethods: {{lplc-hdl: {{quoted: true{more}}}}}").methods["lplc-hdl"]
    assert (row.quoted, row.method, row.params, row.chosen, row.paper.mean) == (True, None, {}, "given", 97.01)


def test_a_tilde_in_any_path_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
    Path("1.mat").touch()
    config = load(BASE, "dataset.path=~/faces", "protocol={train_per_class: null, split_files: ~/*.mat}")
    assert (config.dataset.path, config.protocol.split_files) == (str(tmp_path / "faces"), str(tmp_path / "*.mat"))
