"""An analysed session, as Python sees it."""

import html
import os
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from palladio_ray.errors import PalladioError
from palladio_ray.filesystem import Folder
from palladio_ray.report.terminal import summary_lines
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.summary import Summary, read_summary
from palladio_ray.store.tables import Tables


class Session:
    """`summary` is summary.json, and `table(name)` any table of the analysis."""

    def __init__(self, folder: Folder, summary: Summary) -> None:
        self.folder, self.summary = folder, summary
        self.tables = Tables(folder, summary["task"])

    def table(self, name: str) -> pa.Table:
        return self.tables[name.removesuffix(".parquet")]

    def predict(
        self,
        X: Any,
        *,
        estimator: Any = None,
        allow_missing: bool = False,
        allow_no_signal: bool = False,
        panel: int | None = None,
        prevalence: float | Mapping[str, float] | None = None,
        times: Sequence[float] | float | None = None,
    ) -> pa.Table:
        """The final model's predictions for new samples, in rows; a data frame's columns match by name.

        A session of a custom model needs its `estimator` again. With `allow_missing`, a feature that the
        model needs and X lacks takes its training median. A session that showed no signal is refused,
        unless `allow_no_signal` is given. `panel` is a size in the table `panels`. Risks are at the study's
        prevalence, or at `prevalence`: that of the positive class, or a share by class. For survival,
        each of the `times` gets a column of chances.
        """
        from palladio_ray.session.use.predict import FinalModel

        model = FinalModel(
            self.folder,
            estimator=estimator,
            allow_no_signal=allow_no_signal,
            panel=panel,
            prevalence=prevalence,
            times=times,
        )
        return model.predict_arrays(X, allow_missing=allow_missing)

    def __repr__(self) -> str:
        lines = summary_lines(self.summary, self.table("frequencies"))
        return "\n".join([*lines, "", f"Results: {self.folder}/analysis"])

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(repr(self))}</pre>'


def open_session(url: str | os.PathLike[str]) -> Session:
    """A stored session, from its folder or fsspec URL. Only JSON and Parquet are read; no code is run."""
    folder = Folder(url)
    read_manifest(folder)
    if (summary := read_summary(folder)) is None:
        raise PalladioError(
            f"{folder} has no complete analysis. `palladio-ray status` tells whether it is still running, "
            "and `palladio-ray analyze` analyses what is done."
        )
    return Session(folder, summary)
