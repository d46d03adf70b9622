"""Running a session from Python."""

import logging
import os
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from palladio_ray.config import validate
from palladio_ray.config.data import FILE_KEYS
from palladio_ray.config.model import CUSTOM
from palladio_ray.data import from_arrays
from palladio_ray.errors import InputError
from palladio_ray.experiments.automatic import decide
from palladio_ray.experiments.sentence import design_sentence
from palladio_ray.filesystem import Folder
from palladio_ray.models import custom_code
from palladio_ray.session.claim import as_begun
from palladio_ray.session.released import as_first_read
from palladio_ray.session.steps import RunOptions, run_session
from palladio_ray.session.view import Session

if TYPE_CHECKING:
    from palladio_ray.session.sweep.view import Sweep

logger = logging.getLogger(__name__)


@overload
def run(X: Any, y: Any, *, out: str | os.PathLike[str], sweep: None = None, **options: Any) -> Session: ...
@overload
def run(X: Any, y: Any, *, out: str | os.PathLike[str], sweep: dict[str, Any], **options: Any) -> "Sweep": ...
def run(
    X: Any,
    y: Any,
    *,
    out: str | os.PathLike[str],
    estimator: Any = None,
    groups: Any = None,
    strata: Any = None,
    report: bool = True,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    mix_code: bool = False,
    sweep: dict[str, Any] | None = None,
    **sections: Any,
) -> "Session | Sweep":
    """Run a session, or whatever is missing from the one at `out`, and analyse it.

    Args:
        X: samples in rows, as an array or a data frame.
        y: their outcomes. A pandas Series is joined to a data frame by index.
        out: the session's folder or fsspec URL.
        estimator: a scikit-learn estimator, pipeline or search, in place of a built-in model.
        groups: each sample's subject; a subject stays on one side of every split. By default, inferred.
        strata: each sample's batch or site; labels are shuffled only within one. By default, inferred.
        report: whether to draw the figures and report.html.
        seed: the source of every split and shuffle.
        workers: local processes; by default, one for each core.
        ray: "local" or a cluster's address, to run as Ray tasks.
        mix_code: continue a session that another version of the model's code began.
        sweep: `targets`, `by` or `models`, for a session of each combination. `y` may then be a data frame.
        sections: settings, as in `experiments={"regular": 20}`.
    """
    if sweep is not None:
        sections["sweep"] = sweep
    among_others = isinstance(sweep, dict) and sweep.get("models")
    if estimator is not None and not among_others and isinstance(model := sections.get("model", {}), dict):
        sections["model"] = {"name": CUSTOM, **model}
    columns = {key: own for key, own in (("groups", groups), ("strata", strata)) if isinstance(own, str)}
    if columns and isinstance(data := sections.get("data", {}), dict):
        sections["data"] = data | columns
    settings = validate({"seed": seed, **sections})
    if named := [key for key in FILE_KEYS if getattr(settings.data, key)]:
        raise InputError(f"data.{named[0]} names a file, but here the data are X and y. Remove it.")
    if workers is not None and workers < 1:
        raise InputError(f"workers cannot be {workers}. Give 1 or more, or None for every core.")
    folder, options = Folder(out), RunOptions(workers=workers, ray=ray, report=report, mix_code=mix_code)
    if settings.sweep.is_set:
        from palladio_ray.session.sweep.steps import run_sweep, source_of_arrays

        read = partial(source_of_arrays, X, y, groups, strata, settings)
        done = run_sweep(folder, read, settings, custom_code(settings, estimator), options)
        if done.summary["n_failed"]:
            logger.warning(f"Warning: {done.summary['n_failed']:,} session(s) could not run: see `summary`.")
        return done
    settings = as_begun(folder, settings)
    dataset = as_first_read(
        folder, settings, lambda data: from_arrays(X, y, groups=groups, strata=strata, settings=data)
    )
    dataset, settings = decide(dataset, settings)
    logger.info(f"Design: {design_sentence(dataset, settings)}.")
    for note in dataset.notes:
        logger.warning(f"Note: {note}")
    with options.drawing(folder) as spread:
        return run_session(folder, dataset, settings, custom_code(settings, estimator), options, spread)
