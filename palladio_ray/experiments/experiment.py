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
        from palladio_ray.models.path import solver

        dataset, (n, p) = self.dataset, self.dataset.X.shape
        decoys = min(2 * p, MOST_COLUMNS) if self.settings.significance.decoys else 0
        # An item may make its own matrix: with decoys, of one block, or shuffled beside the covariates.
        own = max(decoys, p * bool(dataset.features.blocks), 2 * p * bool(dataset.covariates.names))
        widest, outputs = max(p, decoys), len(dataset.outcome.classes)
        copies = 3 * bool(self.custom) + 2 * self.adjuster.is_needed  # of the rows that are fitted
        fitting = 0 if self.custom else solver.memory(n, widest, outputs if outputs > 2 else 1)
        return int(8 * n * p + workers * (_PROCESS_BYTES + 8 * n * (own + copies * widest) + fitting))
