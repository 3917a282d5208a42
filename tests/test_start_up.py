"""A look-up must answer within a second, and each of these libraries would take a good part."""

import subprocess
import sys

HEAVY = {"pandas", "pyarrow", "scipy", "sklearn", "pint", "alembic", "jinja2", "sqlalchemy.orm"}


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "kb", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_loads_no_library_but_click():
    modules = imported("--help")
    assert "click" in modules
    assert not modules & (HEAVY | {"numpy", "rdkit", "sqlalchemy", "psycopg", "rich"})


def test_look_ups_load_no_heavy_library(db, ingest):
    ingest("name,Tg (°C),Cp (J/(g K))\nPC,150,1.2")
    db.compute(method="group-contribution")
    for arguments in (
        ["show", "PC"],
        ["show", "*CC*", "--format", "json"],
        ["search", "--smarts", "OC(=O)O", "--where", "tg > 100 degC", "--limit", "100"],
        ["search", "--group", "ester", "--format", "csv"],
    ):
        assert not imported(*arguments) & (HEAVY | {"numpy"}), arguments
    assert not imported("search", "--similar", "*CCO*", "--limit", "20") & HEAVY
