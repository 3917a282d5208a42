"""What a user is told about a server that kb cannot work with."""

import socket

import pytest
import sqlalchemy as sa

import kb
from kb.db.connection import open_engine, transaction

SECRET = "s3cr3t"


def execute(url, *statements):
    engine = open_engine(url)
    with transaction(engine) as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
    engine.dispose()


@pytest.fixture
def empty(databases, monkeypatch):
    url = databases.create()
    monkeypatch.setenv("KB_DATABASE_URL", url)
    yield url
    databases.drop(url)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.mark.parametrize("command", ["status", "init", "doctor"])
@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgresql://me:{secret}@127.0.0.1:{port}/kb", "Check that the server runs"),
        ("postgres://me@127.0.0.1:{port}/kb?password={secret}", "Check that the server runs"),
        ("postgresql://me@127.0.0.1:{port}/kb?pwd={secret}", 'option "pwd"'),
        ("postgresql://me@127.0.0.1:{port}/kb?sslpassword={secret}", "Check that the server runs"),
        ("postgresql://me:p@{secret}@127.0.0.1:{port}/kb", "%40"),
        ("postgresql://me:{secret}", "postgresql://USER"),
        ("host=127.0.0.1 password={secret}", "postgresql://USER"),
        ("mysql://me:{secret}@127.0.0.1:{port}/kb", "not PostgreSQL"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(
    url, advice, command, closed_port, cli, monkeypatch
):
    monkeypatch.setenv("KB_DATABASE_URL", url.format(secret=SECRET, port=closed_port))
    output = cli(command, ok=False).output
    assert advice in output
    assert SECRET not in output


def test_a_missing_database(databases):
    url = databases.server.url().set(database="absent").render_as_string()
    with pytest.raises(kb.KbError, match="createdb"):
        kb.connect(url).init()


def test_an_uninitialised_database(empty, cli):
    assert "Run: kb init" in cli("status", ok=False).output


def test_a_server_without_the_cartridge(empty, databases, cli):
    # This database's list of extensions hides the server's.
    execute(empty, "CREATE VIEW public.pg_available_extensions AS SELECT 'plpgsql' AS name")
    name = sa.make_url(empty).database
    databases.execute(f"ALTER DATABASE {name} SET search_path = public, pg_catalog")
    for command in ("init", "status"):
        assert "no RDKit cartridge. Install" in cli(command, ok=False).output


def test_init_does_not_touch_another_programs_tables(empty, cli):
    execute(empty, "CREATE TABLE sample (note text)")
    assert "not kb's: sample" in cli("init", ok=False).output


def test_a_lost_connection(db):
    with pytest.raises(kb.KbError, match="was lost"), transaction(db.engine) as connection:
        connection.execute(sa.text("SELECT pg_terminate_backend(pg_backend_pid())"))


def test_stop_leaves_another_server_alone(db, cli):
    assert "only its private server" in cli("stop", ok=False).output
    cli("status", ok=True)
