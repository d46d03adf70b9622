"""What the terminal and the Methods paragraph say of a study's blocks."""

from palladio_ray.config import Settings
from palladio_ray.config.model import CUSTOM
from palladio_ray.models.blocks import size_factors
from palladio_ray.store.summary import Summary
from palladio_ray.wording import count, listing, number, shorten


def block_lines(summary: Summary) -> list[str]:
    if not summary["blocks"]:
        return []
    cells, score = (
        [("block", "features", "samples", "score alone", "the others add", "confirmed")],
        summary["score"],
    )
    for row in summary["blocks"]:
        alone, sizes = row["score_alone"], (f"{row['n_features']:,}", f"{row['n_samples']:,}")
        gain = "-" if alone is None or score is None else f"{score - alone:+.3f}"
        confirmed = "-" if row["n_confirmed"] is None else f"{row['n_confirmed']:,}"
        cells.append((row["block"], *sizes, number(alone), gain, confirmed))
    width = max(len(row[0]) for row in cells)
    return ["", *(f"  {a:<{width}}  {b:>9}  {c:>7}  {d:>11}  {e:>14}  {f:>9}" for a, b, c, d, e, f in cells)]


def block_methods(summary: Summary, settings: Settings) -> list[str]:
    if not (blocks := summary["blocks"]):
        return []
    each = [
        f"{shorten(row['block'])} ({count(row['n_features'], 'feature')}, n = {row['n_samples']:,})"
        for row in blocks
    ]
    sentences = [
        f"The features came in {len(blocks)} blocks, joined by sample: {listing(each, 20)}. Each block was "
        "also scored alone, on the same splits."
    ]
    if any(row["n_samples"] < summary["n_samples"] for row in blocks):
        sentences.append(
            "A sample that lacked a block was kept, with that block's values missing, and every permutation "
            "was among samples that had the same blocks."
        )
    if settings.model.name != CUSTOM and size_factors(row["n_features"] for row in blocks) is not None:
        sentences.append(
            "The inner cross-validation also chose between one penalty for all blocks and a penalty for each "
            "in proportion to the logarithm of its size (after Boulesteix et al. 2017)."
        )
    return sentences
