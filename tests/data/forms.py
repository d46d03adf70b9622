"""One study, saved in every form that is read. Each writer returns the settings that load it."""

import bz2
import gzip
import lzma
import zipfile
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.config.data import DataSettings
from palladio_ray.data import load_dataset


def load(path, labels=None, **settings):
    files = {key: str(file) for key, file in (("path", path), ("labels", labels)) if file is not None}
    if "metadata" in settings:
        settings["metadata"] = str(settings["metadata"])
    return load_dataset(DataSettings(**files, **settings))


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def lines(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(row) + end for row in rows)


@dataclass
class Study:
    X: np.ndarray
    samples: list
    features: list
    classes: list

    def cells(self, missing=""):
        return [[missing if v != v else repr(v).removesuffix(".0") for v in row] for row in self.X.tolist()]

    def by_sample(self, missing=""):
        rows = zip(self.samples, self.cells(missing), strict=True)
        return [["sample", *self.features], *([name, *row] for name, row in rows)]

    def by_feature(self, missing=""):
        rows = [list(row) for row in zip(*self.by_sample(missing), strict=True)]
        return [["gene", *self.samples], *rows[1:]]

    def labels(self, folder):
        """In another order than the data."""
        rows = list(zip(self.samples, self.classes, strict=True))
        order = np.random.default_rng(1).permutation(len(rows))
        return write(folder / "labels.csv", lines([("sample", "status"), *(rows[i] for i in order)]))


def small_study():
    rng = np.random.default_rng(0)
    X = rng.normal(0, 1000, (12, 9))
    X[:, :3] = X[:, :3].round(2)
    X[:, 3] = X[:, 3].round()
    X[:, 4] *= 1e-12
    X = np.char.mod("%.15g", X).astype(float)  # the digits that a spreadsheet keeps
    X[2, 1] = X[7, 8] = np.nan
    features = ["NA", "Café µ", "007", *(f"g{n}" for n in range(6))]
    return Study(X, ["007", "7", *(f"S{n}" for n in range(10))], features, ["ALL", "AML", "ALL"] * 4)


def _text(render, name="data.csv"):
    def save(study, folder):
        return {"path": write(folder / name, render(study)), "labels": study.labels(folder)}

    return save


def _quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


def _european(study):
    header, *rows = study.by_feature()
    return lines(
        [header, *([name, *(c.replace(".", ",") for c in cells)] for name, *cells in rows)], ";", "\r\n"
    )


def _r_table(study, delimiter):
    header, *rows = study.by_feature("NA")
    return lines([*_quoted([header[1:]]), *([f'"{name}"', *cells] for name, *cells in rows)], delimiter)


def _untidy(study):
    header, *rows = study.by_feature("#N/A")
    blank = [""] * len(header)
    rows = [
        ["# exported"],
        ["Supplementary table 1", *blank[1:]],
        blank,
        ["", *header[1:]],
        *rows[:2],
        blank,
        *rows[2:],
    ]
    return (
        lines(([f" {cell} " if cell[:1] != "#" else cell for cell in [*row, "", ""]] for row in rows), ",")
        + "\n\n"
    )


def _annotated(study):
    header, *rows = study.by_feature()
    rows = [[name, '"kinase, ""putative"""', str(100 + n), *cells] for n, (name, *cells) in enumerate(rows)]
    return lines([[header[0], "Description", "Length", *header[1:]], *rows])


def _zip(study, folder):
    with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", lines(study.by_feature()))
    return {"path": folder / "data.zip", "labels": study.labels(folder)}


def _outcome_row(study, folder):
    header, *rows = study.by_feature()
    return {"path": write(folder / "data.tsv", lines([header, ["status", *study.classes], *rows], "\t"))}


def _outcome_column(study, folder):
    rows = [[*row, name] for row, name in zip(study.by_sample("?"), ["status", *study.classes], strict=True)]
    return {"path": write(folder / "data.csv", lines(rows))}


def _xlsx(study, folder):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    book.create_sheet("Read me").append(["Expression values"])
    sheet = book.create_sheet("Values")
    sheet.append(["gene", *study.samples])
    for name, row in zip(study.features, study.X.T.tolist(), strict=True):
        sheet.append([name, *(None if value != value else value for value in row)])
    book.save(folder / "data.xlsx")
    return {"path": folder / "data.xlsx", "labels": study.labels(folder)}


def _parquet(study, folder):
    columns = [pa.array(row, from_pandas=True) for row in study.X]
    pq.write_table(
        pa.table([pa.array(study.features), *columns], ["gene", *study.samples]), folder / "data.parquet"
    )
    return {"path": folder / "data.parquet", "labels": study.labels(folder)}


def _npy(study, folder):
    np.save(folder / "data.npy", study.X.T)
    np.save(folder / "labels.npy", np.array(study.classes))
    return {"path": folder / "data.npy", "labels": folder / "labels.npy"}


def _declared(study, types):
    names = [f"@attribute '{name}' {types[n % len(types)]}\n" for n, name in enumerate(study.features)]
    return f"@relation study\n@attribute sample string\n{''.join(names)}@attribute status {{AML, ALL}}\n"


def _rows(study, missing):
    return [[*row, name] for row, name in zip(study.by_sample(missing)[1:], study.classes, strict=True)]


def _arff(study, folder):
    text = "% it's a study\n" + _declared(study, ["NUMERIC", "real"]) + "@DATA\n" + lines(_rows(study, "?"))
    return {"path": write(folder / "data.arff", text)}


def _sparse_arff(study, folder):
    rows = ([f"{n} {c}" for n, c in enumerate(row) if c not in ("0", "AML")] for row in _rows(study, "?"))
    text = _declared(study, ["numeric"]) + "@data\n" + "".join(f"{{{', '.join(row)}}}\n" for row in rows)
    return {"path": write(folder / "data.arff", text)}


def _keel(study, folder):
    header = _declared(study, ["real [-1.0E9, 1.0E9]"]) + "@outputs status\n@data\n"
    return {"path": write(folder / "data.dat", header + lines(_rows(study, "<null>"), ", ", " \r\n"))}


def _gct(study, folder):
    rows = [[name, "na", *cells] for name, *cells in study.by_feature()]
    rows[0][:2] = "Name", "Description"
    codes = " ".join(str(int(name == "AML")) for name in study.classes)
    return {
        "path": write(
            folder / "data.gct", f"#1.2\n{len(study.features)}\t{len(study.samples)}\n" + lines(rows, "\t")
        ),
        "labels": write(folder / "data.cls", f"{len(study.samples)} 2 1\n# ALL AML\n{codes}\n"),
    }


def _gct_3(study, folder):
    header, *rows = ([name, "7", *cells] for name, *cells in study.by_feature())
    rows = [["id", "entry", *header[2:]], ["status", "na", *study.classes], *rows]
    return {
        "path": write(
            folder / "data.gct", f"#1.3\n{len(rows) - 2}\t{len(study.samples)}\t1\t1\n" + lines(rows, "\t")
        )
    }


def _geo(study, folder):
    header, *rows = study.by_feature("null")
    rows = [
        ["!Series_title", '"A study"'],
        ["!Sample_characteristics_ch1", *(f'"status: {name}"' for name in study.classes)],
        ["!series_matrix_table_begin"],
        *_quoted([["ID_REF", *header[1:]]]),
        *rows,
        ["!series_matrix_table_end"],
    ]
    return {"path": write(folder / "series_matrix.txt.gz", gzip.compress(lines(rows, "\t").encode(), 1))}


def _h5ad(layout):
    def save(study, folder):
        import anndata
        import pandas as pd
        import scipy.sparse

        X = study.X if layout == "dense" else getattr(scipy.sparse, layout)(study.X)
        obs = pd.DataFrame({"status": pd.Categorical(study.classes, ["AML", "ALL"])}, study.samples)
        anndata.AnnData(X, obs, pd.DataFrame(index=study.features)).write_h5ad(folder / "data.h5ad")
        return {"path": folder / "data.h5ad"}

    return save


def _measurements(study):
    return [
        [sample, feature, cell, status]
        for sample, cells, status in zip(study.samples, study.cells("NA"), study.classes, strict=True)
        for feature, cell in zip(study.features, cells, strict=True)
    ]


def _long(study, folder):
    return {
        "path": write(
            folder / "data.csv", lines([["sample", "gene", "value", "status"], *_measurements(study)])
        )
    }


def _long_parquet(study, folder):
    samples, features, _, status = zip(*_measurements(study), strict=True)
    columns = {"status": status, "Assay": pa.array(features).dictionary_encode(), "SampleID": samples}
    pq.write_table(pa.table(columns | {"NPX": study.X.ravel()}), folder / "data.parquet")
    return {"path": folder / "data.parquet"}


def _olink(study, folder):
    n = len(study.features)
    rows = [
        ["Project", "NPX Signature", *[""] * n],
        ["Panel", *["Olink Target 96"] * (n + 1)],
        ["Assay", *study.features, "QC Warning"],
        ["Uniprot ID", *["P1"] * n, ""],
        ["OlinkID", *(f"OID{k}" for k in range(n)), ""],
        *([*row, "Pass"] for row in study.by_sample()[1:]),
        *[["CONTROL_SAMPLE", *["1"] * n, "Pass"]] * 2,
        ["LOD", *["0.5"] * n, ""],
        ["Missing Data freq.", *["5%"] * n, ""],
    ]
    return {"path": write(folder / "data.csv", lines(rows, ";")), "labels": study.labels(folder)}


def _adat(study, folder):
    samples = zip(study.samples, study.classes, study.cells("NA"), strict=True)
    rows = [
        ["^HEADER"],
        ["!Version", "1.2"],
        ["^TABLE_BEGIN"],
        ["", "", "", "SeqId", *study.features],
        ["", "", "", "Units", *["RFU"] * len(study.features)],
        ["SampleId", "SampleType", "status", ""],
        *([name, "Sample", status, "", *cells] for name, status, cells in samples),
        *[["170261", "Calibrator", "", "", *["1"] * len(study.features)]] * 2,
    ]
    return {"path": write(folder / "data.adat", lines(rows, "\t")), "target": "status"}


def _plink(study, folder):
    header, *rows = study.by_sample("NA")
    rows = [
        ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", *header[1:]],
        *([n, n, "0", "0", "1", "-9", *c] for n, *c in rows),
    ]
    return {"path": write(folder / "data.raw", lines(rows, "\t")), "labels": study.labels(folder)}


def save_biom(version):
    def save(study, folder):
        import biom
        import h5py

        table = biom.Table(
            study.X.T, study.features, study.samples, None, [{"status": c} for c in study.classes]
        )
        if version == "JSON":
            return {"path": write(folder / "data.biom", table.to_json("test").replace("nan", "NaN"))}
        with h5py.File(folder / "data.biom", "w") as file:
            table.to_hdf5(file, "test")
        if version == "HDF5":
            return {"path": folder / "data.biom"}
        with zipfile.ZipFile(folder / "data.qza", "w") as archive:
            archive.writestr("1a2b/provenance/VERSION", "QIIME 2")
            archive.write(folder / "data.biom", "1a2b/data/feature-table.biom")
        return {"path": folder / "data.qza"}

    return save


def _10x(study, folder):
    import scipy.io
    import scipy.sparse

    (folder / "run").mkdir(exist_ok=True)
    scipy.io.mmwrite(folder / "run/matrix.mtx", scipy.sparse.coo_array(study.X.T))
    write(
        folder / "run/features.tsv.gz",
        gzip.compress(lines((("ENSG", own) for own in study.features), "\t").encode()),
    )
    write(folder / "run/barcodes.tsv", lines(zip(study.samples)))
    return {"path": folder / "run", "labels": study.labels(folder)}


def _r_frame(study, folder):
    import pandas as pd
    import rdata

    frame = pd.DataFrame(study.X, study.samples, study.features).assign(status=pd.Categorical(study.classes))
    rdata.write_rds(folder / "data.rds", frame)
    return {"path": folder / "data.rds"}


FORMS = {
    "samples in rows": _text(lambda study: lines(study.by_sample())),
    "samples in columns": _text(lambda study: lines(study.by_feature("NaN"))),
    "all quoted, BOM": _text(lambda study: lines(_quoted(study.by_sample())).encode("utf-8-sig")),
    "semicolons, Windows-1252": _text(lambda study: _european(study).encode("cp1252")),
    "UTF-16": _text(lambda study: lines(study.by_feature(), "\t", "\r\n").encode("utf-16"), "data.txt"),
    "old Mac line ends": _text(lambda study: lines(study.by_feature(), ",", "\r")),
    "R, tabs": _text(lambda study: _r_table(study, "\t")),
    "R, spaces": _text(lambda study: _r_table(study, " ")),
    "untidy": _text(_untidy),
    "annotated": _text(_annotated),
    "gzip": _text(lambda study: gzip.compress(lines(study.by_feature(), "\t").encode(), 1), "data.tsv.gz"),
    "bzip2": _text(lambda study: bz2.compress(lines(study.by_feature()).encode(), 1), "data.csv.bz2"),
    "xz": _text(lambda study: lzma.compress(lines(study.by_feature()).encode(), preset=0), "data.csv.xz"),
    "zstd": _text(lambda study: pa.compress(lines(study.by_feature()).encode(), "zstd", asbytes=True)),
    "zip": _zip,
    "outcome in a row": _outcome_row,
    "outcome in a column": _outcome_column,
    "xlsx": _xlsx,
    "Parquet": _parquet,
    "npy": _npy,
    "ARFF": _arff,
    "sparse ARFF": _sparse_arff,
    "KEEL": _keel,
    "GCT and CLS": _gct,
    "GCT 1.3": _gct_3,
    "GEO": _geo,
    "long": _long,
    "long Parquet": _long_parquet,
    "Olink": _olink,
    "ADAT": _adat,
    "PLINK": _plink,
    "BIOM 2": save_biom("HDF5"),
    "qza": save_biom("qza"),
    "10x": _10x,
    "rds": _r_frame,
    "h5ad": _h5ad("dense"),
    "h5ad, CSR": _h5ad("csr_matrix"),
    "h5ad, CSC": _h5ad("csc_matrix"),
}
