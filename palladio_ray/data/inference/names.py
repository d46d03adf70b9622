"""What a column's name says about it, and how settings pick columns by name."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import translate

import numpy as np

from palladio_ray.arrays import Mask
from palladio_ray.errors import InputError, suggest

_INDEX = r"|#|idx|index|row|row[ _.]?(no|number|names?)|unnamed: \d+|__index_level_\d+__|\.\.\.1"
_SUBJECT = (
    r"_?(patient|subject|participant|donor|individual|mouse|animal)s?([ _.-]?(id|name|no|number|code))?"
)
# Whole names only: ID1, BID and MID1 are genes.
INDEX_NAME = re.compile(_INDEX, re.IGNORECASE)
ID_NAME = re.compile(
    rf"{_INDEX}|id|id_ref|.*[ _.-]id|(?-i:.*[a-z]I[Dd])|name|barcode|mrn|{_SUBJECT}"
    r"|(sample|specimen)s?([ _.-]?(id|name|no|number|code))?"
    r"|(gene|probe|protein|feature|case|record|row)[ _.-]?id|gene|probe|feature",
    re.IGNORECASE,
)
_PERSON = (
    "patient|subject|participant|donor|individual|mouse|animal|person|volunteer|proband|pair|family"
    "|household|litter|cage"
)
_BATCH = "batch|plate|cohort|hospital|cent(?:er|re)|flow.?cell|scanner"
_PLACE = "site|study|lab|laboratory|clinic|institution|run|lane|slide|chip|sentrix|plex|bioproject|data.?set"
_NUMBERED = (
    r"(?:[ _.#(-]*(?:(?:submitter.|uu?)?id|identifier|name|no|nr|num|number|code|barcode|label|#)\)?)?"
)
# Around a name: ArrayExpress writes Characteristics[individual], GEO patient:ch1, and R's merge batch.x.
_BEFORE = r"(?:(?:characteristics|comment|factor.?value) ?[\[.]|id[ _.-]|_)?"
_AFTER = r"(?:[\].]|[:.]ch1|(?<!cent..)\.[xy])?"
# A tumour's site is no batch, so only a few words may come before "site".
_KIND_OF_PLACE = (
    r"seq(?:uencing)?|collection|recruit(?:ment|ing)|study|trial|clinical|hospital|enroll?ment"
    r"|(?:tissue[ _.-]?)?source|ms|tmt|library|extraction|rna|dna"
)
_DAY_OF_WORK = r"(?:batch|run|scan|seq(?:uencing)?|processing|extraction|hybridi[sz]ation)[ _.-]?date"
DESIGN_NAMES = {
    "groups": re.compile(
        rf"{_BEFORE}(?:(?:host|bcr|unique|study|source|matched|twin)[ _.-]?)?"
        rf"(?:(?P<noun>{_PERSON})s?{_NUMBERED}|pid|ptid|(?:u?subj|indiv){_NUMBERED}"
        rf"|(?:pat|pt|case|rat)[ _.-]?(?:(?:submitter.)?id|no)){_AFTER}",
        re.IGNORECASE,
    ),
    "strata": re.compile(
        rf"{_BEFORE}(?:(?:(?:[a-z]+[ _.-]){{0,2}}(?=batch|plate|cent|flow)|(?:{_KIND_OF_PLACE})[ _.-]?)?"
        rf"(?P<noun>{_BATCH}|{_PLACE}){_NUMBERED}|batch[ _.-]?(?:\d|es|rna|dna|seq)|{_DAY_OF_WORK}){_AFTER}",
        re.IGNORECASE,
    ),
}
# Of those, the genes: runt, labial and Chip of the fly, PINOID of Arabidopsis, and a human antigen.
GENE_NAME = re.compile("run|lab|chip|pid|cage", re.IGNORECASE)
# What a laboratory runs beside the study's samples.
CONTROL_SAMPLE = re.compile(
    r"control|ctrl|blank|calib|(?<![a-z])(qc|pool(ed)?|ipc|neg|nc|pc|sc)(?![a-z])", re.IGNORECASE
)
SUBJECT_NAME = DESIGN_NAMES["groups"]
OUTCOME_WORDS = ("class", "label", "outcome", "target", "response", "status", "diagnosis", "phenotype")
OUTCOME_NAME = re.compile("|".join(["y", "labels", *OUTCOME_WORDS]), re.IGNORECASE)


def is_id_name(name: str) -> bool:
    return ID_NAME.fullmatch(name) is not None


def noun_of(name: str) -> str | None:
    """What a column of subjects or batches calls one of them: "donor" for DonorID."""
    found = DESIGN_NAMES["groups"].fullmatch(name) or DESIGN_NAMES["strata"].fullmatch(name)
    return found and (found["noun"] or ("subject" if found.re is DESIGN_NAMES["groups"] else "batch")).lower()


def class_key(text: str) -> str:
    """What spellings of one value share: Case and "case ", or 1 and 1.0; but not genotypes Aa and AA."""
    if whole := re.fullmatch(r"\+?(-?[0-9]+)(\.0*(e\+0+)?|,00?)?", text):
        return whole[1]
    if re.fullmatch(r"([a-z])[/|]?\1", text, re.IGNORECASE):
        return text
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def composed(names: Sequence[str]) -> list[str]:
    """With one spelling for an accented letter, which macOS writes in two parts, and for a space."""
    if "".join(names).isascii():
        return list(names)
    return [unicodedata.normalize("NFC", name).replace("\xa0", " ") for name in names]


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a repeated one as "name", "name (2)", "name (3)", and an empty one by its position."""
    names = [name or f"V{number}" for number, name in enumerate(names, 1)] if "" in names else list(names)
    taken = set(names)
    if len(taken) < len(names):
        counts: dict[str, int] = {}
        for position, name in enumerate(names):
            counts[name] = counts.get(name, 0) + 1
            if counts[name] > 1:
                while f"{name} ({counts[name]})" in taken:
                    counts[name] += 1
                names[position] = f"{name} ({counts[name]})"
    return names


def matches(pattern: str, names: Sequence[str]) -> Mask:
    """The names equal to a pattern, or if none is, those that fit it with *, ? and [abc] as in a shell."""
    if pattern in names:
        return np.array([name == pattern for name in names], dtype=bool)
    # Brackets that the names have too are meant as they stand, as in "* [µM]".
    if (brackets := re.search(r"\[.+?]", pattern)) and any(brackets[0] in name for name in names):
        pattern = pattern.replace("[", "[[]")
    fits = re.compile(translate(pattern)).match
    return np.array([fits(name) is not None for name in names], dtype=bool)


def any_of(patterns: Iterable[str], names: Sequence[str]) -> Mask:
    found = np.zeros(len(names), bool)
    for pattern in patterns:
        found |= matches(pattern, names)
    return found


def picked(key: str, patterns: Iterable[str], names: Sequence[str], source: str) -> Mask:
    """The names that any of a setting's patterns picks. A pattern that picks none is a mistake."""
    found = np.zeros(len(names), bool)
    for pattern in patterns:
        if not (own := matches(pattern, names)).any():
            raise InputError(
                f"data.{key}: nothing in {source} is named {pattern!r}. {suggest(pattern, names)}"
            )
        found |= own
    return found
