"""Which of two classes is the case."""

import re
from collections.abc import Sequence

from palladio_ray.data.inference.names import class_key

_POSITIVE = re.compile(
    r"1|true|t|yes|y|\+|pos(itive)?|cases?|diseased?|tumou?rs?|cancer|carcinoma|malignant|affected|patients?"
    r"|sick|ill|infected|respon(ders?|se)|treated|treatment|event|dead|death|died|deceased"
    r"|relapsed?|recurre(d|nce)|progress(ed|ion)|mutant|mutated|ko|knockout|present|exposed|high|poor|bad|severe"
)
_NEGATIVE = re.compile(
    r"0|-1|false|no|n|-|neg(ative)?|con(trols?)?|ctr?l|normal|healthy|h[cdev]|[cn]n|nc|nl|benign|alive|living"
    r"|censored|wt|wild.?type|placebo|vehicle|sham|mock|baseline|reference|adjacent|absent|low|good|mild"
    r"|un(affected|treated|infected|exposed|stimulated)|surviv(ors?|ed)"
)
_DENIED = re.compile(r"(no|not|without)[ _-].*|non[ _-]?.*|.*[ _-]free")


def positive_class(names: Sequence[str], notes: list[str]) -> int:
    """By the names alone, so that another cohort of the same classes gives the same."""
    keys = [class_key(name) for name in names]
    codes = [re.fullmatch(r"(-?\d{1,9})(\s*[:=].*)?", key) for key in keys]  # as in 0:LIVING
    if codes[0] and codes[1]:
        numbers = [int(own[1]) for own in codes if own]
        leaning = [_leaning(own[2].strip(" :=")) if own and own[2] else 0 for own in codes]
        chosen, why = int(numbers[1] > numbers[0]), "the higher code"
        if leaning[0] == leaning[1] and max(numbers) == 1:
            return chosen
    else:
        leaning = list(map(_leaning, keys))
        chosen, why = int(keys[1] > keys[0]), "the later in the alphabet"
    if leaning[0] != leaning[1]:
        return int(leaning[1] > leaning[0])
    notes.append(
        f"Took {names[chosen]!r} as the positive class, being {why}; data.positive chooses the other."
    )
    return chosen


def _leaning(key: str) -> int:
    """Above 0 for a case and below for a control. "Healthy patient" and "tumour-adjacent" are controls."""
    words = [word for word in re.findall(r"[^\W\d_]+", key) if len(word) > 2]
    if _NEGATIVE.fullmatch(key) or re.fullmatch(r"\w+-", key):
        return -3
    if _DENIED.fullmatch(key):  # a non-smoker is a control, unless the others are
        return -2
    if _POSITIVE.fullmatch(key) or key.endswith("+"):
        return 2
    return -1 if any(map(_NEGATIVE.fullmatch, words)) else int(any(map(_POSITIVE.fullmatch, words)))
