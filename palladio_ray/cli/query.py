"""query."""

import sys
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from palladio_ray.cli import options as o
from palladio_ray.cli.output import note, say_json, say_table
from palladio_ray.cli.startup import start_quickly

MOST_SHOWN = 1000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def query(
    session: Annotated[str, Argument(metavar="SESSION", help="A session, or a root with sessions below it.")],
    sql: Annotated[str, Argument(metavar="SQL", help="A query in DuckDB's SQL.")],
    form: Annotated[Format, Option("--format", case_sensitive=False, help="How to print it.")] = Format.table,
    as_json: o.Json = False,
) -> None:
    """Run SQL over one session's tables, or all under a root.

    Under a root, every table has a `session` column. "SHOW TABLES" lists them.

    \b
    Example:
      palladio-ray query results "SELECT feature, q_value FROM frequencies WHERE in_signature"
    """
    from palladio_ray.filesystem import Folder
    from palladio_ray.session.use import export
    from palladio_ray.session.use.query import query

    start_quickly()
    table = query(Folder(session), sql)
    if as_json or form is Format.json:
        say_json(export.records(table))
    elif form is Format.csv:
        export.write_csv(table, sys.stdout)
    else:
        say_table(table.column_names, export.rows(table.slice(0, MOST_SHOWN)), rounded=False)
        if len(table) > MOST_SHOWN:
            note(f"Note: these are the first {MOST_SHOWN:,} of {len(table):,} rows. --format csv prints all.")
