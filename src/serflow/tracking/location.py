"""Which MLflow store is in use. Quick to import, since every invocation asks."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL, make_url

from serflow.errors import SerflowError
from serflow.files import read_json

SQLITE = "sqlite:///"
ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2"}
"""Must be set before MLflow is imported."""


def tracking_uri(results: Path, configured: str | None = None) -> str:
    return configured or sqlite_uri(results / "mlflow.db")


def sqlite_uri(path: Path) -> str:
    database = str(path)
    uri = URL.create("sqlite", database=database).render_as_string()
    if make_url(uri).database != database:
        raise SerflowError(f"MLflow cannot open {database}. Choose a results folder without '?' in its path.")
    return uri


def store_identity(uri: str) -> int | None:
    """When a SQLite store was created; None for a missing one and for a server."""
    if not uri.startswith(SQLITE):
        return None
    address = Path(str(make_url(uri).database)).absolute().as_uri()
    try:
        with closing(sqlite3.connect(f"{address}?mode=ro", uri=True)) as database:
            return database.execute("select min(creation_time) from experiments").fetchone()[0]
    except sqlite3.DatabaseError:
        return None


def discard_outdated_receipt(receipt: Path, uri: str) -> None:
    """A receipt says that runs were copied to a store. It is void once that store is deleted or replaced."""
    identity = store_identity(uri)
    missing = uri.startswith(SQLITE) and identity is None
    if receipt.exists() and (missing or read_json(receipt)["store"] != identity):
        receipt.unlink()
