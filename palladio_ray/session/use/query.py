"""SQL over the tables of one session, or of all sessions under a root."""

import glob
import logging
import re
import tempfile
from collections.abc import Collection
from itertools import product

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder, concurrently, is_local, legible
from palladio_ray.session.sweep.view import TABLES as SWEEP_TABLES
from palladio_ray.session.sweep.view import open_sweep
from palladio_ray.store.catalog import find_sessions
from palladio_ray.store.manifest import is_sweep, read_manifest
from palladio_ray.store.migrations import predates_table
from palladio_ray.store.schemas import analysis_schemas
from palladio_ray.store.summary import ANALYSIS, Summary, is_negative, read_summary
from palladio_ray.store.sweep import read_sweep_summary
from palladio_ray.store.tables import damaged_table
from palladio_ray.wording import listing

logger = logging.getLogger(__name__)
TABLES = analysis_schemas("binary")
_SUMMARY = pa.schema(
    [(name, pa.string()) for name in ("session", "task", "target", "positive", "metric", "verdict")]
    + [(name, pa.int64()) for name in ("n_samples", "n_features")]
    + [(name, pa.float64()) for name in ("score", "relabelled_score", "p_value", "ks_p_value", "stability")]
    + [(name, pa.bool_()) for name in ("significant", "partial")]
    + [(name, pa.list_(pa.string())) for name in ("signature", "confirmed")]
)


def query(root: Folder, sql: str) -> pa.Table:
    """Under a root, each table has a first column, `session`. `summary` has a row for each session.

    The root of a sweep has that sweep's own tables too.
    """
    words = set(re.findall(r"\w+", sql.lower()))
    named, lists = [table for table in TABLES if table in words], words & {"show", "information_schema"}
    of_sweep = SWEEP_TABLES if is_sweep(root) else {}
    wanted = [table for table in of_sweep if table in words or (lists and read_sweep_summary(root))]
    of_root = {table: open_sweep(root.url).table(table) for table in wanted}
    # A sweep's own tables need no visit to its thousands of sessions.
    sessions, summaries = _analysed(root) if not of_root or named or lists or "summary" in words else ({}, {})
    with (
        tempfile.TemporaryDirectory() as scratch,
        duckdb.connect(config={"autoinstall_known_extensions": False}) as database,
    ):
        rows = [{**summary, "session": name} for name, summary in summaries.items()]
        database.register("summary", pa.Table.from_pylist(rows, _SUMMARY))
        for table, content in of_root.items():
            database.register(table, content)
        files = _local_files(sessions, named, Folder(scratch))
        tasks = dict.fromkeys(summary["task"] for summary in summaries.values())
        try:
            for table in TABLES if lists else named:
                own = files.get(table)
                select = _select(own) if own else _no_rows(database, table, tasks, "." not in sessions)
                database.execute(f"CREATE VIEW {table} AS {select}")
        except duckdb.Error as error:
            raise PalladioError(f"{error}\n`palladio-ray analyze` rebuilds a session's tables.") from None
        try:
            result = database.sql(sql)
            return pa.table({}) if result is None else pa.table(result)
        except duckdb.CatalogException as error:
            cause = _cause(error).splitlines()[0]
            raise InputError(
                f"{cause} The tables are {', '.join([*TABLES, 'summary', *of_sweep])}."
            ) from None
        except (duckdb.Error, OSError) as error:
            raise InputError(_cause(error)) from None


def _analysed(root: Folder) -> tuple[dict[str, Folder], dict[str, Summary]]:
    def read(folder: Folder) -> Summary | None:
        read_manifest(folder)  # refuses a format that is too new
        return read_summary(folder)

    sessions, summaries = find_sessions(root), {}
    for (name, folder), summary in zip(sessions.items(), concurrently(read, sessions.values()), strict=True):
        if not summary:
            continue
        summaries[name] = summary
        if is_negative(summary) and summary["confirmed"]:  # as the first release stored it
            logger.warning(f"Warning: {folder} showed no signal, so its `confirmed` means nothing.")
    if lacking := [str(folder) for name, folder in sessions.items() if name not in summaries]:
        logger.warning(f"Note: Left out, with no complete analysis: {listing(lacking, 5)}.")
    if not summaries:
        command = "resume" if is_sweep(root) else "analyze"
        raise PalladioError(f"Nothing at {root} has been analysed yet. `palladio-ray {command}` does that.")
    return {name: sessions[name] for name in summaries}, summaries


def _local_files(
    sessions: dict[str, Folder], tables: list[str], scratch: Folder
) -> dict[str, dict[str, str]]:
    """By table and session. DuckDB would ask a store about each file many times over, so it gets copies."""
    copies = {name: scratch / str(number) for number, name in enumerate(sessions)}

    def fetch(wanted: tuple[str, str]) -> str | None:
        table, name = wanted
        analysis, file = sessions[name] / ANALYSIS, f"{table}.parquet"
        in_place = is_local(analysis.url) and legible(analysis.url) == analysis.url  # DuckDB needs UTF-8
        local = analysis if in_place else copies[name]
        try:
            if local is not analysis:
                local.write(file, analysis.read(file))
            pq.read_metadata(local.url_of(file))
        except (OSError, pa.ArrowException):
            if predates_table(analysis, table):
                return None
            raise damaged_table(sessions[name], table) from None
        return local.url_of(file)

    files: dict[str, dict[str, str]] = {table: {} for table in tables}
    pairs = list(product(tables, sessions))
    for (table, name), path in zip(pairs, concurrently(fetch, pairs), strict=True):
        if path:
            files[table][name] = path
    return files


def _cause(error: Exception) -> str:
    return re.sub(r"^[\w ]+ Error: ", "", str(error))


def _select(files: dict[str, str]) -> str:
    """One scan of all the files: DuckDB refuses a union of a thousand."""
    names, paths = (", ".join(map(_literal, own)) for own in (files, map(glob.escape, files.values())))
    session = "" if "." in files else f"[{names}][file_index::BIGINT + 1] AS session, "
    return f"SELECT {session}* FROM read_parquet([{paths}], union_by_name = true, hive_partitioning = false)"


def _no_rows(database: duckdb.DuckDBPyConnection, table: str, tasks: Collection[str], of_root: bool) -> str:
    """The columns of a table that the query only lists, or that is newer than all the sessions."""
    selects = []
    for task in tasks:
        empty = database.from_arrow(analysis_schemas(task)[table].empty_table())
        types = ({"session": "VARCHAR"} if of_root else {}) | dict(
            zip(empty.columns, empty.types, strict=True)
        )
        columns = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in types.items())
        selects.append(f"SELECT {columns} WHERE false")
    return " UNION ALL BY NAME ".join(selects)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
