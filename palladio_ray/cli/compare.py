"""compare."""

from typing import Annotated

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import say, say_json
from palladio_ray.cli.startup import start_quickly


def compare(
    sessions: Annotated[list[str], Argument(metavar="SESSION SESSION...", help="Their folders or URLs.")],
    metric: Annotated[str | None, Option(metavar="NAME", help="Default: the main metric.")] = None,
    as_json: o.Json = False,
) -> None:
    """Compare sessions' scores and signatures.

    They must share data and splits.

    \b
    Example:
      palladio-ray compare results-elastic-net results-svm
    """
    from palladio_ray.session import open_session
    from palladio_ray.session.use.compare import compare
    from palladio_ray.wording import listing, number, p_value

    start_quickly()
    pairs = compare([open_session(url) for url in sessions], metric)
    if as_json:
        say_json({"comparisons": pairs})
        return
    for pair in pairs:
        low, high = map(number, pair["interval"])
        say(f"Mean {pair['metric']} over {pair['experiments']:,} shared experiments")
        say(f"  {number(pair['first_score'])}  {pair['first']}")
        say(f"  {number(pair['second_score'])}  {pair['second']}")
        interval = f"95% interval {low} to {high}"
        say(f"Difference: {number(pair['difference'])} ({interval}), p = {p_value(pair['p_value'])}")
        if pair["without_signal"]:
            say(f"No signal was shown in {listing(pair['without_signal'])}, so no signatures are compared.")
        if pair["jaccard"] is not None:
            say(f"Overlap of the signatures (Jaccard): {pair['jaccard']:.2f}")
            say(f"  in both: {listing(pair['shared']) or 'none'}")
            say(f"  first only: {listing(pair['only_first']) or 'none'}")
            say(f"  second only: {listing(pair['only_second']) or 'none'}")
        say()
    say("The test allows for overlapping training sets (Nadeau and Bengio), not for the number of pairs.")
