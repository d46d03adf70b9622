"""The recipes of docs/inputs.md on real exports, against pandas and each format's own reader."""

import re
import tomllib

import numpy as np
import pytest

from palladio_ray.config.data import FILE_KEYS, DataSettings
from palladio_ray.data import count_missing, read_table
from palladio_ray.errors import InputError
from tests.data.forms import lines, load, write
from tests.data.test_real_files import real, value
from tests.support import ROOT

PAGE = (ROOT / "docs/inputs.md").read_text().partition("\n## Recipes")[2].partition("\n## ")[0]
RECIPES = dict(re.findall(r"^# ([^:\n]+).*\n((?:\w.*\n)+)", PAGE, re.MULTILINE))
TREATED, SITES = {"Untreated": 87, "Treated": 69}, {"gut": 8, "left palm": 8, "right palm": 9, "tongue": 9}
MAF = "m_MTBLS1846_LC-MS_negative_reverse-phase_metabolite_profiling_v2_maf.tsv"
# By recipe: the real files in its place, the shape, the classes, and the sum of the values.
# A tuple in place of the labels is how the names of the samples start.
ANSWERS = {
    "Olink, long": (["olink/npx_data1_long.csv.gz"], (156, 184), TREATED, None),
    "Olink, wide": (["olink/npx_data1.xlsx", "olink/npx_data1_meta.csv"], (156, 184), TREATED, None),
    "SomaScan": (["somascan/example_data10.adat"], (9, 5284), {"F": 6, "M": 3}, None),
    "MaxQuant": (["proteinGroups.txt.gz", ("LFQ intensity",)], (27, 1099), None, None),
    "FragPipe": (["fragpipe/tinyFragpipe1.tsv.gz", "fragpipe/made_labels.csv"], (10, 98), None, None),
    "Spectronaut": (["spectronaut/APMS.csv", "spectronaut/made_labels.csv"], (12, 3297), None, 1248246338.49),
    "nf-core/rnaseq": (
        ["nfcore/salmon.merged.gene_counts.tsv", "nfcore/made_labels.csv"],
        (6, 63140),
        None,
        413196281.463,
    ),
    "GEO": (["GSE285754_series_matrix.txt.gz"], (18, 757), {"Yes": 10, "No": 8}, 6909340.48),
    "cBioPortal, by sample": (
        ["cbioportal/data_rppa.txt", "cbioportal/data_clinical_sample.txt"],
        (628, 198),
        {"Positive": 477, "Negative": 151},
        None,
    ),
    "cBioPortal, by patient": (
        [
            f"cbioportal/data_{name}.txt"
            for name in ("expression_median", "clinical_patients", "clinical_samples")
        ],
        (524, 6),
        None,
        None,
    ),
    "UCSC Xena": ([("TCGA",), "xena/TCGA-COAD.survival.tsv"], None, None, None),
    "QIIME 2": (["qiime2/table.qza", "qiime2/sample-metadata.tsv"], (34, 770), SITES, 153884),
    "BIOM": (
        ["biom/Aggregated_humanization2.biom", "biom/Mapping_file_ADHD_aggregated.csv"],
        (27, 151),
        {"Control": 14, "ADHD": 13},
        485932,
    ),
    "MetaPhlAn": (
        ["metaphlan/merged_abundance_table.v2.txt", "metaphlan/made_labels.v2.csv"],
        (80, 396),
        {"gastric": 40, "tongue": 40},
        None,
    ),
    "MetaboLights": (
        [f"metabolights/{MAF}", "metabolights/s_MTBLS1846.txt"],
        (15, 43),
        {"Male": 8, "Female": 7},
        7425486.38,
    ),
    "10x Genomics": (["10x", "10x/made_labels.csv"], (1107, 507), None, 41549),
    "AnnData": (["krumsiek11.h5ad"], (640, 11), None, None),
    "R": (["r/CRC_abd.RData", ("",)], (551, 484), None, 548.9985302),
    "PLINK": (["plink/plink.raw", "plink/made_labels.csv"], (1267, 5), None, 2160),
}


def test_every_recipe_has_its_answer():
    assert RECIPES.keys() == ANSWERS.keys()


@pytest.mark.parametrize("source", [name for name in ANSWERS if name != "UCSC Xena"])
def test_a_recipe_reads_its_source(source, tmp_path):
    (files, shape, classes, total), typed = ANSWERS[source], tomllib.loads(RECIPES[source])
    for key, name in zip([key for key in FILE_KEYS if key in typed], files, strict=True):
        if isinstance(name, tuple):
            samples = [own for own in read_table(str(typed["path"])).names if own.startswith(name)]
            rows = [("sample", "label"), *((own, "AB"[n % 2]) for n, own in enumerate(samples))]
        typed[key] = write(tmp_path / "labels.csv", lines(rows)) if isinstance(name, tuple) else real(name)
    dataset = load(**typed)
    assert dataset.X.shape == shape
    assert classes in (None, dataset.outcome.class_counts)
    assert total is None or np.nansum(dataset.X) == pytest.approx(total, rel=1e-9)


def test_xena_gives_a_patients_outcome_to_the_tumour_only(tmp_path):
    typed = tomllib.loads(RECIPES["UCSC Xena"]) | {"labels": real("xena/TCGA-COAD.survival.tsv")}
    ids = read_table(str(typed["labels"])).strings(0)
    values = np.random.default_rng(0).normal(size=(3, len(ids))).astype(str)
    typed["path"] = write(tmp_path / "x.tsv", lines([["gene", *ids], *(["g", *row] for row in values)], "\t"))
    assert list(load(**typed).samples) == [name for name in ids if name[13:15] == "01"]
    with pytest.raises(InputError, match=r"tumour and normal.*data\.samples"):
        load(**typed | {"samples": ()})
    everything = load(**typed | {"samples": "*"})
    assert (everything.y[:, 1].sum(), len(everything.y), len(set(everything.groups))) == (113, 530, 437)


@pytest.mark.parametrize(
    ("name", "shape", "total"),
    [
        ("olink/Example_NPX_Data_3K.zip", (4, 2943), None),
        ("olink/npx_data_v3.csv", (4, 906), -2768.4871),
        ("olink/npx_data1.xlsx", (160, 184), None),
        ("somascan/example_data10.adat", (10, 5284), 261836350.6),
        ("biom/rich_sparse_otu_table_hdf5.biom", (6, 5), 27),
        ("qiime2/feature-table.tsv", (770, 35), 153807),
        ("cbioportal/data_rppa.txt", (198, 877), 14633.0357834),
    ],
)
def test_whole_tables(name, shape, total):
    values = read_table(str(real(name)), DataSettings()).values
    assert values.shape == shape
    assert total is None or np.nansum(values) == pytest.approx(total, rel=1e-9)


def test_olink_wide_and_long_agree():
    long = load(real("olink/npx_data1_long.csv.gz"), target="Treatment")
    wide = load(real("olink/npx_data1.xlsx"), real("olink/npx_data1_meta.csv"), target="Treatment")
    assert (long.samples, long.features.names) == (wide.samples, wide.features.names)
    np.testing.assert_allclose(long.X, wide.X, rtol=1e-13)
    assert (round(value(long, "A1", "CHL1"), 6), long.groups.tolist()) == (12.956143, wide.groups.tolist())


def test_missing_values_and_clinical_tables():
    assert count_missing(load(real("spectronaut/APMS.csv"), real("spectronaut/made_labels.csv"))) == 7257
    assert count_missing(load(real("plink/plink.raw"), real("plink/made_labels.csv"))) == 1661
    for name, counts in (("patient", (232, 342)), ("patients", (721, 87))):
        path = real(f"cbioportal/data_clinical_{name}.txt")
        outcome = load(path, target="OS_STATUS", keep=["*", "OS_MONTHS"]).outcome
        assert list(outcome.class_counts.items()) == list(
            zip(("0:LIVING", "1:DECEASED"), counts, strict=True)
        )
    with pytest.raises(InputError, match="mwTab"):
        load(real("workbench/ST000057_AN000095.txt"))
