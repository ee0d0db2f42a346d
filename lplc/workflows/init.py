"""``lplc init``: look at the data, and write a config that suits it."""

import json
import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from lplc.config.layers import Layer, merge, wrong_dataset_option
from lplc.config.loading import config_from_text
from lplc.config.schema import Dataset
from lplc.data.duplicates import exact_groups
from lplc.data.folders import proposed_patterns
from lplc.data.image_lists import glimpse_of
from lplc.data.images import Images
from lplc.data.named.copies import load_copy
from lplc.data.named.manifests import Manifest, manifests
from lplc.data.proposals import line_length
from lplc.data.samples import Samples
from lplc.data.tables.options import OptionNeededError, Options
from lplc.errors import InputError, counted, log
from lplc.experiment.datasets import load_samples
from lplc.experiment.splitting import splits_of
from lplc.files import content_digest, file_digest, reading_files, user_path
from lplc.outputs.owner import Output
from lplc.plugins.finding import find_method, is_user_method
from lplc.plugins.user_code import LoadError
from lplc.sources import module_file
from lplc.workers import Cores, share_cores
from lplc.workflows.first_features import first_features
from lplc.workflows.first_time import rough_duration, split_seconds

_MOST_PER_CLASS = 30
_MOST_ATOMS = 2000
# No named set is a larger file, and hashing a huge one would take minutes.
_MOST_NAMED_FILE_BYTES = 2**27
# The rows of every new config. The first learns a dictionary, and is given sizes that suit the data. The second solves
# a system of all training samples, which takes minutes beyond so many of them. So does the fourth's quicker solver.
_DEFAULT_ROWS = ("lplc-hdl", "wdsrc", "crc", "svm", "auto")
_MOST_FOR_ONE_SYSTEM = 3000


def init(data: str, layers: Sequence[Layer], *, out: str | None, methods: Sequence[str]) -> str:
    """Write a commented config for the data, with a row for each of ``methods`` beside the usual ones.

    The user's own methods come first, and the first of them is the reference.
    """
    source = user_path(data)
    if not os.access(source, os.F_OK):
        raise InputError(f"there is no folder or file {source}")
    stem = source.resolve().name if source.is_dir() else source.stem
    target = Path(f"{stem}.yaml") if out is None else user_path(out)
    output = Output(target.parent, "init")
    output.check([target.name])
    choices: list[str] = []  # what was told from the data, in sentences for the config and for the user
    dataset, samples = _loaded(source, layers, choices)
    shape_lines, shape = _proposed_shape(dataset, samples, choices)
    place = os.path.relpath(source.resolve(), target.resolve().parent)
    stated = {**dataset.model_dump(exclude_none=True), "path": Path(place).as_posix()}

    protocol, n_train = _protocol(samples)
    features = first_features(samples.values, shape, int(n_train.sum()))
    head = [
        f"# {len(samples.labels)} samples in {len(samples.classes)} classes, {_span(samples)} of each.",
        *(f"# {line}" for choice in choices for line in textwrap.wrap(choice, 110)),
        "dataset:",
        *(f"  {key}: {_quoted(stated[key])}" for key in sorted(stated, key=lambda key: key not in ("loader", "path"))),
        *shape_lines,
        "",
        "features:",
        *features.lines,
        "",
        "protocol:",
        *protocol,
        *_search(n_train),
    ]
    tail = ["", *_rows(methods, n_train, features.width, target)]
    text = "\n".join([*head, *tail, ""])
    if (n_copies := len(samples.labels) - len(np.unique(exact_groups(samples.values)))) > 0:
        option = f"keep_together: copies  # the data has {counted(n_copies, 'exact duplicate')}"
        text = "\n".join([*head, f"  {option}", *tail, ""])
        if not _can_be_split(text, target, samples):
            text = text.replace(option, f"# {option}")
    try:
        config = config_from_text(text, target)
        n_splits = len(splits_of(config, samples, Cores(1, 1)))
    except InputError as error:
        raise InputError(f"{target} would not run, so it was not written. {error}") from error

    output.hand_over(target.name, text)
    classes = ", ".join(map(repr, samples.classes[:6])) + (", ..." if len(samples.classes) > 6 else "")
    found = f"Found {len(samples.labels)} samples in {len(samples.classes)} classes: {classes}"
    command = f"lplc run {shlex.quote(str(target))}"
    lines = [found, *choices, *features.remarks, f"Wrote {target}. Run it with: {command}"]
    work = split_seconds(int(n_train.sum()), features.width, len(n_train), is_searched=bool(config.protocol.tune))
    n_cores, added = (
        share_cores(None).total,
        ", plus the time of the rows that you added" if {*methods} - {*_DEFAULT_ROWS} else "",
    )
    duration = rough_duration(features.seconds + n_splits * work, n_cores)
    lines.append(f"The run takes roughly {duration} on this machine's {counted(n_cores, 'core')}{added}.")
    lines.append(f"For a model to use on new samples: lplc fit {shlex.quote(str(target))} --out model.lplc")
    if config.protocol.tune:
        quick = f"{command} --set protocol.tune=null"
        lines.append(f"The run searches the weights in every split. For a quick table with the defaults: {quick}")
    return "\n".join(lines)


def _loaded(source: Path, layers: Sequence[Layer], choices: list[str]) -> tuple[Dataset, Samples]:
    """Read the data, adding each option that the reader asks for, so that the config will show it."""
    settings: dict[str, Any] = {"dataset": {"path": str(source)}}
    for layer in layers:
        if layer.settings.keys() != {"dataset"}:
            raise InputError(f"{layer.source}: init takes only the keys of dataset. Edit the others in the file.")
        settings = merge(settings, layer.settings)
    if isinstance(stated := settings.get("dataset"), dict):
        with reading_files():
            settings["dataset"] = _proposed_loader(source, stated, choices) | stated
    while True:
        try:
            dataset = Dataset.model_validate(settings.get("dataset"))
            return dataset, load_samples(dataset)
        except ValidationError as error:
            raise wrong_dataset_option(error) from error
        except InputError as error:
            if not isinstance(error, OptionNeededError) or settings["dataset"].get(error.option) == error.value:
                hint = " (here, with --set dataset.KEY=VALUE)" if "dataset." in str(error) else ""
                raise InputError(f"{error}{hint}") from error
            log.info("%s, so the config sets dataset.%s.", error.problem, error.option)
            settings["dataset"][error.option] = error.value


def _proposed_loader(source: Path, stated: dict[str, Any], choices: list[str]) -> dict[str, Any]:
    """Choose the loader, and for a flat folder the class pattern. What the user has ``stated`` is not overruled."""
    named = _named_set(source) if stated.keys() == {"path"} else None
    if named and source.is_dir():
        choices.append(f"This is the named set {named.name}, so its own loader picks the samples and their classes.")
        return {"loader": named.name}
    if named:
        choices.append(
            f"This is the file of the named set {named.name}. `loader: {named.name}` also credits its makers."
        )
    if not source.is_dir():
        names_features = ":" in str(stated.get("samples"))
        if "loader" in stated or names_features or not glimpse_of(source, Options()):
            return {"loader": "table"}
        choices.append("The file lists images, so they are the samples, and no other column is a feature.")
        return {"loader": "images"}
    is_open = "class_pattern" not in stated and stated.get("loader", "images") == "images"
    if not (is_open and (patterns := proposed_patterns(source))):
        return {"loader": "images"}
    rivals = "".join(f" '{pattern}' would fit too, and give other classes." for pattern in patterns[1:])
    choices.append(f"The classes were told from the files' names, by class_pattern '{patterns[0]}'.{rivals}")
    return {"loader": "images", "class_pattern": patterns[0]}


def _named_set(source: Path) -> Manifest | None:
    """Return the manifest of the set that the folder or file is a sound copy of."""
    if not source.is_dir():
        is_small = source.is_file() and source.stat().st_size <= _MOST_NAMED_FILE_BYTES
        digest = content_digest([file_digest(source)]) if is_small else None
        return next((manifest for manifest in manifests().values() if manifest.digest == digest), None)
    for manifest in manifests().values():
        if manifest.location and not Path(manifest.location).suffix:
            with suppress(InputError):
                load_copy(manifest, source)
                return manifest
    return None


def _proposed_shape(dataset: Dataset, samples: Samples, choices: list[str]) -> tuple[list[str], list[int] | None]:
    """Return the config's line for a table whose rows look like images, and the image shape that is then in force."""
    rows = samples.values
    if isinstance(rows, Images) or dataset.loader != "table" or not (length := line_length(rows)):
        return [], dataset.image_shape
    shape = [rows.shape[1] // length, length]
    if samples.pixel_order == "columns":
        shape.reverse()
    seen = f"The rows look like images, {shape[0]} high and {shape[1]} wide"
    if rows.min() < 0:
        choices.append(f"{seen}. image_shape is left as a comment: it would shift their levels, and so the results.")
        return [f"  # image_shape: {shape}"], None
    choices.append(
        f"{seen}, so image_shape is set. The step pixels rescales them to 0 to 1 and lists them row by row, "
        "which can move a result a little."
    )
    return [f"  image_shape: {shape}"], shape


def _quoted(value: Any) -> str:
    """Write a value so that YAML reads it back as it is."""
    if isinstance(value, str) and re.fullmatch(r"(?!(null|true|false)$)[a-z][\w./-]*", value, re.IGNORECASE | re.ASCII):
        return value
    if isinstance(value, str) and "\\" in value and value.isprintable() and "'" not in value:
        return f"'{value}'"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in text)


def _span(samples: Samples) -> str:
    sizes = np.bincount(samples.labels)
    return " to ".join(map(str, sorted({sizes.min(), sizes.max()})))


def _can_be_split(text: str, target: Path, samples: Samples) -> bool:
    try:
        splits_of(config_from_text(text, target), samples, Cores(1, 1))
    except InputError:
        return False
    return True


def _protocol(samples: Samples) -> tuple[list[str], Any]:
    """Return the protocol's lines, and each class's number of training samples."""
    sizes = np.bincount(samples.labels)
    if sizes.min() < 2:
        raise InputError(
            f"class {samples.classes[sizes.argmin()]!r} has 1 sample, and needs 2: one to train on and one to test. "
            "Add samples to it, or remove it."
        )
    is_uneven = sizes.max() > 2 * sizes.min()
    metric = ["  second_metric: balanced_accuracy  # the classes differ in size"] if is_uneven else []
    if samples.parts is not None:
        tested = np.equal(samples.parts, "test")
        n_train = np.bincount(samples.labels[~tested], minlength=len(sizes))
        if n_train.all() and (n_train < sizes).all():
            return ["  split: official  # for random splits, write train_per_class in its place", *metric], n_train
        log.info("Not every class has both training and test samples, so the splits are random.")
    each = min(_MOST_PER_CLASS, sizes.min() // 2)
    if each < 5 and np.median(sizes) > 2 * sizes.min():  # one rare class must not starve the others
        return ["  train_fraction: 0.5  # of each class", "  splits: 10", *metric], (sizes + 1) // 2
    return [f"  train_per_class: {each}  # the rest is tested", "  splits: 10", *metric], np.full(len(sizes), each)


def _can_search(n_train: Any) -> bool:
    return bool(np.median(n_train) >= 2)


def _search(n_train: Any) -> list[str]:
    if not _can_search(n_train):
        return ["  # With one training sample of a class, none can be held out, so the weights are the defaults."]
    return [
        "  tune: per-split  # weights are chosen on each split's training part; without this line, the defaults run",
        "  search: race  # drops poor settings early; `by-axis` and `staged` score each on every fold, and take longer",
    ]


def _rows(methods: Sequence[str], n_train: Any, n_features: int, target: Path) -> Iterator[str]:
    """Write the rows: the user's own methods, the usual ones, and then the other built-in ones of ``methods``."""
    added = [method for method in dict.fromkeys(methods) if method not in _DEFAULT_ROWS]
    short = [method.rpartition(":")[2] for method in added]
    names = {
        method: _quoted(name if short.count(name) == 1 and name not in _DEFAULT_ROWS else method)
        for name, method in zip(short, added, strict=True)
    }
    user_methods = list(filter(is_user_method, added))
    if user_methods:
        yield from [f"reference: {names[user_methods[0]]}  # every other row is tested against it", ""]
    yield from [
        "# `lplc methods NAME` lists a built-in method's parameters, and the grid that is searched.",
        "methods:",
    ]
    for method in user_methods:
        yield f"  {names[method]}:"
        yield from _user_row(method, target, is_searched=_can_search(n_train))
    yield from _usual_rows(n_train, n_features)
    yield from (f"  {names[method]}: {{}}" for method in added if method not in user_methods)
    if not user_methods:
        yield "  # mine:  # any scikit-learn classifier, from a file beside this one or an installed package"
        yield "  #   method: my_module:MyClassifier"
        yield "  #   params: {max_iter: 100}"
        yield "  #   grid: {alpha: [1e-4, 1e-2, 1]}"


def _usual_rows(n_train: Any, n_features: int) -> Iterator[str]:
    each = int(np.clip(round(0.75 * np.median(n_train)), 1, max(1, min(15, _MOST_ATOMS // len(n_train)))))
    first, second, third, fourth, last = _DEFAULT_ROWS
    yield f"  {first}:"
    yield f"    params: {{atoms_per_class: {each}, shared_atoms: {min(100, len(n_train), n_train.sum() // 4)}}}"
    yield f"  {'# ' if n_train.sum() > _MOST_FOR_ONE_SYSTEM else ''}{second}: {{}}"
    yield f"  {third}: {{}}"
    if n_train.sum() <= min(_MOST_FOR_ONE_SYSTEM, 2 * n_features):
        yield f"  {fourth}:"
        yield "    params: {solver: gram}  # the quicker one for so few samples"
    else:
        yield f"  {fourth}: {{}}"
    yield f"  {last}: {{}}  # a blend of methods and kernels, which chooses everything itself"


def _user_row(method: str, target: Path, *, is_searched: bool) -> Iterator[str]:
    """Write the keys of a user's row, with a comment that says what a search will do with it."""
    module, beside = method.partition(":")[0], target.resolve().parent
    folder = next((folder for folder in (beside, Path.cwd()) if module_file(folder, module)), None)
    yield f"    method: {_quoted(method)}"
    if folder not in (None, beside):
        yield f"    folder: {_quoted(Path(os.path.relpath(Path.cwd(), beside)).as_posix())}"
    yield "    params: {}"
    if not is_searched:
        return
    grid: Mapping[str, Any] = {}
    with suppress(LoadError):  # the check of the whole config reports it
        grid = find_method(method, str(folder) if folder else None).default_grid({})
    if grid:
        axes = ", ".join(f"{_quoted(key)}: {_quoted(values)}" for key, values in grid.items())
        yield "    # The method's own grid is searched, and may be widened. A grid that is stated here takes its place."
        yield f"    # grid: {{{axes}}}"
    else:
        yield "    # The method has no grid of its own. The other rows are tuned, and this one is not until it has one:"
        yield "    # grid: {alpha: [1e-4, 1e-2, 1]}"
