"""``my_module:MyTransformer`` among the feature steps: a user's scikit-learn transformer, on images or on rows.

It is fitted and applied in worker processes. The command's own process holds it only as the bytes of a pickle.
"""

import json
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import cloudpickle
import numpy as np
from pydantic import Field, InstanceOf, JsonValue
from scipy import sparse

from lplc.errors import InputError
from lplc.features.step import MOST_FEATURES, Extractor, Images, ImageStep, Learning, Matrix, RowStep, State
from lplc.files import value_digest
from lplc.plugins.building import built, in_worker
from lplc.plugins.importing import loaded, user_traceback
from lplc.plugins.user_code import LoadError, UserCode, code_of
from lplc.sources import source_digests

_OWN_OPTIONS = ("folder", "fit_on", "mirror")  # all other options are the transformer's parameters
_SEED = 0  # of every unset `random_state`; like a built-in step's, it does not depend on the protocol's seed


class UserStep(Learning):
    """What the step on images and the step on rows have in common."""

    name = "transformer"
    learns = "the transformer"
    takes_labels = True
    runs_user_code = True

    transformer: str  # such as my_module:MyTransformer
    params: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies it)
    folder: str | None = None
    # The module as it was when the config was read. The keys vouch for it, so no worker imports a later edit.
    code: InstanceOf[UserCode] = Field(exclude=True, repr=False)

    @property
    def label(self) -> str:
        return self.transformer

    @property
    def cache_name(self) -> str:
        return f"{self.name}-{value_digest(self.transformer)[:8]}"

    def stated(self) -> dict[str, Any]:
        return {self.transformer: self.params | self.model_dump(include=set(_OWN_OPTIONS), exclude_defaults=True)}

    def describe_features(self) -> str:
        params = ", ".join(f"{key} {json.dumps(value, ensure_ascii=False)}" for key, value in self.params.items())
        return f"{self.transformer} ({params})" if params else self.transformer

    def width(self, n_given: int | None) -> None:
        return None

    def identity(self, *, may_download: bool = True) -> dict[str, Any]:
        digests, versions = self.code.digests_and_versions()
        options = {"transformer": self.transformer, "params": self.params}
        code = {"source": digests | source_digests(__name__, within="lplc.plugins"), "versions": versions}
        return {**super().identity(), "options": options, **code}

    def fit(self, values: Any, labels: np.ndarray | None = None) -> State:
        """Return the fitted transformer's ``pickle``, and the (1,) ``width`` of what it makes."""
        return in_worker(self.transformer, self._fit_here, values, labels, when="fitted")

    def _fit_here(self, values: Any, labels: np.ndarray | None) -> State:
        with self._running("in fit"):
            transformer = built(self.transformer, self.params, _SEED)
            first = self._as_given(values)[:1].copy()  # since fitting may overwrite the rows
            transformer.fit(self._as_given(values), labels)
            pickled = np.frombuffer(cloudpickle.dumps(transformer), dtype=np.uint8)
        with self._running("in transform"):
            made = transformer.transform(first)
        return {"pickle": pickled, "width": np.array([self._checked(made, 1, None).shape[1]])}

    def _transform_here(self, state: State, values: Any) -> Matrix:
        with self._running("in transform"):
            made = pickle.loads(state["pickle"].tobytes()).transform(self._as_given(values))
        return self._checked(made, len(values), int(state["width"][0]))

    def _as_given(self, values: Any) -> Any:
        """Return the samples as the transformer gets them. It may overwrite rows."""
        return _ImageList(values) if self.takes_images else np.require(values, requirements="W")

    @contextmanager
    def _running(self, when: str) -> Iterator[None]:
        """Import the user's module, and turn its errors into a message."""
        with loaded(self.code, _SEED):
            try:
                yield
            except InputError:
                raise
            except (Exception, SystemExit) as error:
                hint = " As the first step it gets Pillow images: to give it rows, put `pixels` before it."
                raise InputError(
                    f"features: {self.transformer} failed {when}.{hint if self.takes_images else ''}\n"
                    f"{user_traceback(error)}"
                ) from error

    def _checked(self, made: Any, n_samples: int, width: int | None) -> Matrix:
        """Return what ``transform`` made as a matrix, or say what is wrong with it."""
        prefix = f"features: {self.transformer} must give"
        if sparse.issparse(made) and made.shape[-1] <= MOST_FEATURES:
            made = made.toarray()
        try:
            with np.errstate(over="ignore"):
                rows = np.asarray(made, dtype=np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"{prefix} rows of at most {MOST_FEATURES} numbers, all of one length: {error}") from error
        if rows.ndim != 2 or len(rows) != n_samples:
            raise InputError(f"{prefix} a row for each sample, and gave the shape {rows.shape} for {n_samples}")
        if not 0 < rows.shape[1] <= MOST_FEATURES:
            raise InputError(f"{prefix} from 1 to {MOST_FEATURES} features, and gave {rows.shape[1]}")
        if width not in (None, rows.shape[1]):
            raise InputError(f"{prefix} as many features for every sample, and gave {width} and {rows.shape[1]}")
        if not np.isfinite(rows).all():
            raise InputError(f"{prefix} finite numbers within the range of float32")
        return rows


class UserImageStep(UserStep, ImageStep):
    """A transformer that is given a sequence of Pillow images."""

    libraries = ("numpy", "pillow")
    costly = True

    def extractor(self, state: State) -> Extractor:
        return partial(self._transform_here, state)


class UserRowStep(UserStep, RowStep):
    """A transformer that is given a matrix. Its result is cached, so no fit has to run it."""

    costly = True

    def describe(self) -> str:
        return self.describe_features()

    def fitted_width(self, n_given: int, state: State) -> int:
        return int(state["width"][0])

    def apply(self, rows: Matrix, state: State) -> Matrix:
        return in_worker(self.transformer, self._transform_here, state, rows, when="applied")

    def on_images(self) -> UserImageStep:
        """Return the same transformer as the first step on a set of images."""
        return UserImageStep(**dict(self))


class _ImageList(Sequence[Any]):
    """Images that are decoded as they are taken, since all of them together may not fit into memory."""

    def __init__(self, images: Images) -> None:
        self._images = images

    def __len__(self) -> int:
        return len(self._images)

    def __getitem__(self, index: Any) -> Any:
        # Copies, since an image in memory serves other steps too.
        if isinstance(index, slice):
            return [image.copy() for image in self._images.take(range(len(self))[index])]
        return self[(position := range(len(self))[index]) : position + 1][0]


def user_step(name: str, options: Any) -> UserStep:
    """Make the step that a config names, and have a worker try out its parameters. Raises ``ValueError``."""
    if not isinstance(options := {} if options is None else options, dict):
        raise LoadError(f"{name} must be followed by a mapping of its parameters, or by nothing")
    own = {key: value for key, value in options.items() if key in _OWN_OPTIONS and value is not None}
    params = {key: value for key, value in options.items() if key not in _OWN_OPTIONS}
    kind = UserRowStep if own.get("mirror", False) is False else UserImageStep
    if kind is UserRowStep:
        own.pop("mirror", None)
    if not isinstance(folder := own.get("folder"), str | None):
        raise LoadError(f"the folder of {name} must be a text")
    code = code_of(name, folder, "MyTransformer")
    step = kind.model_validate({"transformer": name, "params": params, "code": code, **own})
    _require_transformer(name, json.dumps(params), code)
    return step


@lru_cache(256)
def _require_transformer(name: str, params: str, code: UserCode) -> None:
    in_worker(name, _try_out, name, json.loads(params), code)


def _try_out(name: str, params: dict[str, Any], code: UserCode) -> None:
    with loaded(code, _SEED):
        try:
            transformer = built(name, params, _SEED)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise LoadError(f"{name} failed with these parameters:\n{user_traceback(error)}") from error
        if not (hasattr(transformer, "fit") and hasattr(transformer, "transform")):
            raise LoadError(f"{name} gives no transformer: that needs fit(X, y) and transform(X)")
