"""Each stratum's score when the model has not seen it."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from palladio_ray.experiments.results import StoredResults
from palladio_ray.wording import listing


def site_rows(results: Iterable[StoredResults]) -> list[dict[str, Any]]:
    rows = []
    for stored in results:
        study = stored.study
        for number in stored.numbers.tolist():
            own, outcome = stored[stored.numbers == number], study.outcome[study.strata == number]
            scores: dict[str, float | None] = dict.fromkeys(outcome.metrics)
            if own.failed.any():
                note = own.rows["warning"][0].as_py()
            else:
                scores |= {
                    name: float(value[0]) for name, value in own.metrics.items() if np.isfinite(value[0])
                }
                absent = [name for name, count in outcome.class_counts.items() if not count]
                note = f"It has no {listing(absent)}, so only its own classes are scored." if absent else None
            main, *_ = scores
            site = study.strata_names[number] if study.strata_names else str(number)
            rows.append(
                {"site": site, "n_samples": len(outcome), "score": scores.pop(main), **scores, "note": note}
            )
    return rows
