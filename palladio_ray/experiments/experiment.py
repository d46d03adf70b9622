"""One work item, from its identity to its result."""

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.experiments.bench import Bench
from palladio_ray.experiments.kinds import KINDS
from palladio_ray.experiments.kinds.decoy import MOST_COLUMNS
from palladio_ray.experiments.results import Result

_PROCESS_BYTES = 300e6  # the interpreter and its libraries


class Experiments(Bench):
    """Runs any item of a session. A result depends only on the data, the settings and the item."""

    def run(self, kind: str, number: int) -> Result:
        try:
            return KINDS[kind].run(self, number)
        except InputError as error:
            raise InputError(f"Experiment {kind} {number} failed: {error}") from error
        except (Exception, SystemExit) as error:  # a model's sys.exit(0) is no success
            cause = f"{type(error).__name__}: {str(error).strip()}"
            raise PalladioError(f"Experiment {kind} {number} failed: {cause}") from error

    def memory(self, workers: int) -> int:
        """Roughly the bytes that some workers need on one machine, where they share the matrix."""
        n, p = self.dataset.X.shape
        scratch = (3 if self.custom or self.dataset.covariates.names else 0.5) * n * p * 8
        scratch += 3 * n * p * 8 * self.adjuster.is_needed
        decoys = 2 * n * min(2 * p, MOST_COLUMNS) * 8 if self.settings.significance.decoys else 0
        # The solver keeps a gradient by class and feature, and outputs by class, row and penalty.
        classes = len(self.dataset.outcome.classes) * (24 * p + 1000 * n)
        return int(n * p * 8 + workers * (_PROCESS_BYTES + max(scratch, decoys) + classes))
