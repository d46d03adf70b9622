"""SQL over the tables of one session, or of all sessions under a root."""

import glob
import logging
import re

import duckdb
import pyarrow as pa

from palladio_ray.errors import InputError, PalladioError
from palladio_ray.filesystem import Folder, is_local
from palladio_ray.store.catalog import find_sessions
from palladio_ray.store.manifest import read_manifest
from palladio_ray.store.migrations import predates_table
from palladio_ray.store.schemas import analysis_schemas
from palladio_ray.store.summary import ANALYSIS, is_negative, read_summary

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
    """Under a root, each table has a first column, `session`. `summary` has a row for each session."""
    sessions, summaries = {}, []
    for name, folder in find_sessions(root).items():
        read_manifest(folder)
        if summary := read_summary(folder):
            sessions[name] = folder
            summaries.append({**summary, "session": name})
            if is_negative(summary) and summary["confirmed"]:  # as the first release stored it
                logger.warning(f"Warning: {folder} showed no signal, so its `confirmed` means nothing.")
        else:
            logger.warning(f"Note: {folder} has no complete analysis, and is left out.")
    if not sessions:
        raise PalladioError(f"Nothing at {root} has been analysed yet. `palladio-ray analyze` does that.")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        if not is_local(root.url):
            database.register_filesystem(root.filesystem)
        database.register("summary", pa.Table.from_pylist(summaries, _SUMMARY))
        # A view reads its files' footers when it is made, so only those that the query may name are made.
        words = set(re.findall(r"\w+", sql.lower()))
        try:
            for table in TABLES if words & {"show", "information_schema"} else words.intersection(TABLES):
                selects = [
                    _select(table, name, folder)
                    for name, folder in sessions.items()
                    if not predates_table(folder / ANALYSIS, table)
                ]
                if selects:
                    database.execute(f"CREATE VIEW {table} AS {' UNION ALL BY NAME '.join(selects)}")
                else:
                    database.register(table, TABLES[table].empty_table())
        except duckdb.Error as error:
            raise PalladioError(f"{error}\n`palladio-ray analyze` rebuilds a session's tables.") from None
        try:
            result = database.sql(sql)
            return pa.table({}) if result is None else pa.table(result)
        except duckdb.CatalogException as error:
            cause = _cause(error).splitlines()[0]
            raise InputError(f"{cause} The tables are {', '.join([*TABLES, 'summary'])}.") from None
        except (duckdb.Error, OSError) as error:
            raise InputError(_cause(error)) from None


def _cause(error: Exception) -> str:
    return re.sub(r"^[\w ]+ Error: ", "", str(error))


def _select(table: str, name: str, folder: Folder) -> str:
    session = "" if name == "." else f"{_literal(name)} AS session, "
    path = _literal(glob.escape(folder.url_of(f"{ANALYSIS}/{table}.parquet")))
    return f"SELECT {session}* FROM read_parquet({path}, hive_partitioning = false)"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
