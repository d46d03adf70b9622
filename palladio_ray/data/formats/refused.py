"""Formats that are known, and not read. Each is refused by its name, with the way out."""

import re

from palladio_ray.data.tables.source import Source
from palladio_ray.data.tables.table import Table
from palladio_ray.errors import InputError

_AS_CSV = "Save its table as CSV."
_READS = "It holds reads or sequences: count them first, and give the table of counts."
_SPECTRA = "It holds spectra: quantify them first, and give the table of intensities."
_GENOTYPES = "Give the .raw file that `plink2 --export A` makes of it."
_ARRAY = "It holds one array: normalise all of them together, and give the table of values."
# By how the content starts.
_KNOWN = {
    rb"\s*#METABOLOMICS WORKBENCH": (
        "mwTab, from the Metabolomics Workbench",
        "Save the lines between METABOLITE_DATA_START and METABOLITE_DATA_END, without the row of Factors, "
        "as the data, and each sample's factor as the labels.",
    ),
    rb"(COM\t.*\s+)*MTD\tmzTab": ("mzTab", "Save its PRT, PEP or SML lines, with their header, as a table."),
    rb"\^(DATABASE|SERIES|DATASET|PLATFORM|SAMPLE) =": ("GEO's SOFT", "Give the series matrix file."),
    rb"##fileformat=VCF|BCF\x02": ("VCF", _GENOTYPES),
    rb"\x6c\x1b[\0\x01\x02\x10]": ("PLINK's .bed or .pgen", _GENOTYPES),
    rb"BAM\x01|CRAM[\x02\x03]|@(HD\tVN|SQ\tSN):": ("SAM, BAM or CRAM", _READS),
    rb"@.*\r?\n[ACGTN]+\r?\n\+|>.*\r?\n[A-Za-z]{30}": ("FASTQ or FASTA", _READS),
    rb"(?s:\s*<.{0,500}(mzML|mzXML))": ("mzML or mzXML", _SPECTRA),
    rb"\x01\xa1F\0i\0n\0n": ("a Thermo raw file", _SPECTRA),
    rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0": ("Affymetrix's CEL", _ARRAY),
    rb"IDAT[\x01-\x03]\0": ("Illumina's IDAT", _ARRAY),
    rb"<Header>\s+FileVersion": ("NanoString's RCC", _ARRAY),
    rb"FCS[23]\.\d    ": ("FCS", "It holds one sample's cells: give a table with a row for each sample."),
    rb"\$FL[23]@": ("an SPSS file", _AS_CSV),
    rb"<stata_dta>": ("a Stata file", _AS_CSV),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": ("a SAS file", _AS_CSV),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", _AS_CSV),
    rb"\x80[\x02-\x05]": ("a Python pickle, which could run code", "Save its table as CSV or Parquet."),
    rb"ARROW1\0|FEA1\0": ("Feather", "Save it as Parquet."),
    rb"SQLite format 3\0": ("an SQLite database", _AS_CSV),
    rb"%PDF-": ("a PDF", "Get the table as a spreadsheet or CSV."),
    rb"(?s:.{257})ustar[\0 ][0 ]": (
        "a tar archive",
        "Unpack it, and give the table or the 10x folder inside.",
    ),
    rb"(?i:\s*<(\?xml|!doctype|html|table))": (
        "HTML or XML",
        "If it is a web page, download the file that it links to. Otherwise save its table as CSV.",
    ),
    rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:': ("JSON, but not BIOM", _AS_CSV),
}


def recognises(source: Source) -> bool:
    return _known(source) is not None


def read(source: Source) -> Table:
    raise refusal(source.name, *_KNOWN[_known(source) or b""])


def refusal(source: str, kind: str, remedy: str) -> InputError:
    return InputError(f"{source} is {kind}. That format is not read. {remedy}")


def _known(source: Source) -> bytes | None:
    head = source.head[:2048].removeprefix(b"\xef\xbb\xbf")
    return next((start for start in _KNOWN if re.match(start, head)), None)
