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
_TEXT = "Save its table as CSV. If it is a web page, download the file that it links to."
# Each with how its content may start.
_KNOWN: list[tuple[list[bytes], str, str]] = [
    (
        [b"#METABOLOMICS WORKBENCH"],
        "mwTab, from the Metabolomics Workbench",
        "Save the lines between METABOLITE_DATA_START and METABOLITE_DATA_END, without the row of Factors, "
        "as the data, and each sample's factor as the labels.",
    ),
    ([b"MTD\tmzTab"], "mzTab", "Save its PRT, PEP or SML lines, with their header, as a table."),
    ([b"^DATABASE =", b"^SERIES =", b"^DATASET =", b"^SAMPLE ="], "GEO's SOFT", "Give the series matrix."),
    ([b"##fileformat=VCF", b"BCF\2"], "VCF", _GENOTYPES),
    ([b"\x6c\x1b"], "PLINK's .bed or .pgen", _GENOTYPES),
    ([b"BAM\1", b"CRAM\2", b"CRAM\3", b"@HD\tVN:", b"@SQ\tSN:"], "SAM, BAM or CRAM", _READS),
    ([b"\1\xa1F\0i\0n\0n"], "a Thermo raw file", _SPECTRA),
    ([b"[CEL]", b"@\0\0\0\4\0\0\0", b";\1\0\0\0"], "Affymetrix's CEL", _ARRAY),
    ([b"IDAT\1", b"IDAT\3"], "Illumina's IDAT", _ARRAY),
    ([b"<Header>"], "NanoString's RCC", _ARRAY),
    (
        [b"FCS2.0  ", b"FCS3.0  ", b"FCS3.1  "],
        "FCS",
        "Give a table with a row for each sample, not each cell.",
    ),
    ([b"$FL2@", b"$FL3@"], "an SPSS file", _AS_CSV),
    ([b"<stata_dta>"], "a Stata file", _AS_CSV),
    ([bytes(12) + b"\xc2\xea\x81\x60", b"HEADER RECORD*******"], "a SAS file", _AS_CSV),
    ([b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"], "a MATLAB file", _AS_CSV),
    ([b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"], "a Python pickle, which could run code", _AS_CSV),
    ([b"ARROW1\0", b"FEA1\0"], "Feather", "Save it as Parquet."),
    ([b"SQLite format 3\0"], "an SQLite database", _AS_CSV),
    ([b"%PDF-"], "a PDF", "Get the table as a spreadsheet or CSV."),
    ([b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<HTML", b"<table"], "HTML or XML", _TEXT),
]


def recognises(source: Source) -> bool:
    return _known(source) is not None


def read(source: Source) -> Table:
    raise refusal(source.name, *_known(source) or ())


def refusal(source: str, kind: str, remedy: str) -> InputError:
    return InputError(f"{source} is {kind}. That format is not read. {remedy}")


def _known(source: Source) -> tuple[str, str] | None:
    head = source.head[:2048].removeprefix(b"\xef\xbb\xbf").lstrip()
    if source.head[257:263] in (b"ustar\0", b"ustar "):
        return "a tar archive", "Unpack it, and give the table or the 10x folder inside."
    if head[:1] == b"<" and (b"mzML" in head or b"mzXML" in head):
        return "mzML or mzXML", _SPECTRA
    if head[:1] in b"@>" and re.match(rb"@.*\n[ACGTN]+\s+\+|>.*\n[A-Za-z]{30}", head):
        return "FASTQ or FASTA", _READS
    if head[:1] in b"[{" and re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', head):
        return "JSON, but not BIOM", _AS_CSV
    return next(((kind, remedy) for starts, kind, remedy in _KNOWN if head.startswith(tuple(starts))), None)
