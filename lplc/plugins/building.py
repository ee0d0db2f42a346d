"""Build a user's estimator, be it a classifier or a transformer. Only a worker process may."""

import inspect
import sys
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from copy import deepcopy
from typing import Any, TypeVar

from lplc.errors import unknown
from lplc.plugins.user_code import LoadError
from lplc.workers import call_in_worker

T = TypeVar("T")


def in_worker(name: str, function: Callable[..., T], *arguments: Any, when: str = "imported or built") -> T:
    """Call a function that runs the code of ``name``, in a worker process."""
    try:
        return call_in_worker(function, *arguments)
    except BrokenExecutor as error:
        raise LoadError(f"{name} ended or crashed its process, as it was {when}") from error


def maker_of(name: str) -> Any:
    """Return the class or the function that ``my_module:Name`` stands for, from the module that is ``loaded``."""
    module, _, member = name.partition(":")
    if not callable(maker := getattr(sys.modules[module], member, None)):
        found = vars(sys.modules[module]).items()
        classes = [key for key, value in found if inspect.isclass(value) and hasattr(value, "fit")]
        raise LoadError(f"in {module}: {unknown('class', member, classes)}")
    return maker


def built(name: str, params: dict[str, Any], seed: int) -> Any:
    """Call the user's class or function. Keys such as ``svc__C``, and the seed, reach a pipeline's parts."""
    params = deepcopy(params)
    nested = {key: value for key, value in params.items() if "__" in key}
    estimator = maker_of(name)(**{key: value for key, value in params.items() if key not in nested})
    if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
        seeds = {key: value for key, value in estimator.get_params().items() if key.endswith("random_state")}
        nested = {key: seed for key, value in seeds.items() if value is None} | nested
    if nested:
        estimator.set_params(**nested)
    return estimator
