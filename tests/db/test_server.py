"""The private server. As root, these tests cover an ordinary account too."""

import os
import pwd
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa

import kb
from kb.db import installation
from kb.db.connection import open_engine, public_url, transaction
from kb.db.server import PrivateServer

IS_ROOT = os.geteuid() == 0
KB = [sys.executable, "-m", "kb"]


def ask(query: str):
    engine = open_engine()
    try:
        with transaction(engine) as connection:
            result = connection.execute(sa.text(query))
            return result.scalar() if result.returns_rows else None
    finally:
        engine.dispose()


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Made by two first commands at once: a long, relative home in a private folder, in ASCII."""
    parent = tmp_path_factory.mktemp("private")
    parent.chmod(0o700)
    relative = Path("my data, 'é' $HOME", "x" * 150)
    environment = os.environ | {"KB_HOME": str(relative), "LC_ALL": "C", "PGPORT": "1"}
    environment.pop("KB_DATABASE_URL", None)
    server = PrivateServer(parent / relative)
    try:
        commands = [
            subprocess.Popen([*KB, "init"], cwd=parent, env=environment, stderr=subprocess.PIPE)
            for _ in range(2)
        ]
        messages = [command.communicate()[1] for command in commands]
        assert [command.returncode for command in commands] == [0, 0], messages
        yield server
    finally:
        server.stop()
        shutil.rmtree(parent)


@pytest.fixture
def server(awkward, monkeypatch):
    monkeypatch.setenv("KB_HOME", str(awkward.home))
    awkward.start()
    return awkward


def test_two_first_commands_make_one_knowledge_base_inside_its_home(server):
    assert ask("SELECT count(*) FROM ingest_batch") == 1
    assert (server.home / "server/data/base").is_dir()
    assert stat.S_IMODE(server.home.parents[1].stat().st_mode) == 0o700


def test_text_is_utf8_whatever_the_locale(server):
    assert ask("SHOW server_encoding") == "UTF8"
    assert ask("SELECT lower('Α-É')") == "α-é"


def test_it_listens_only_on_its_socket_and_has_jit_off(server):
    assert ask("SHOW listen_addresses") == ""
    assert ask("SELECT boot_val <> reset_val FROM pg_settings WHERE name = 'jit'")


def test_only_its_owner_reaches_it_with_psql(server):
    psql = [server.installation().bin / "psql", public_url(server.url()), "-XAtc", "SELECT 42"]
    assert subprocess.run(psql, capture_output=True, text=True).stdout == "42\n"
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    for other in ["daemon", installation.server_account().pw_name] if IS_ROOT else []:
        refused = subprocess.run(psql, capture_output=True, text=True, user=other, cwd="/")
        assert "Permission denied" in refused.stderr


def test_it_stops_and_starts_on_demand(server, cli):
    assert "Stopped" in cli("stop", ok=True).output
    assert not server.is_running()
    assert "not running" in cli("stop", ok=True).output
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(ask, ["SELECT 1"] * 3)) == [1, 1, 1]


def test_what_was_committed_survives_kill_9(server):
    ask("INSERT INTO property (name, unit, label) VALUES ('haze', '1', 'Haze')")
    with kb.connect() as notebook:
        before = notebook.sql("SELECT name FROM property ORDER BY name")
        os.kill(server.pid(), signal.SIGKILL)
        assert ask("SELECT label FROM property WHERE name = 'haze'") == "Haze"
        assert notebook.sql("SELECT name FROM property ORDER BY name").equals(before)


def test_a_leftover_pid_file_that_names_a_living_process_is_no_obstacle(server):
    leftover = (server.data / "postmaster.pid").read_bytes().partition(b"\n")[2]
    server.stop()
    with subprocess.Popen(
        ["cat"], stdin=subprocess.PIPE, **installation.as_server_account()
    ) as cat:
        (server.data / "postmaster.pid").write_bytes(b"%d\n%s" % (cat.pid, leftover))
        assert server.stop() is False
        assert ask("SELECT 1") == 1
        assert cat.poll() is None


def test_a_data_folder_stays_with_its_version(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("KB_HOME", str(tmp_path))
    (tmp_path / "server/data").mkdir(parents=True)
    (tmp_path / "server/data/PG_VERSION").write_text("99\n")
    (tmp_path / "server/programs").write_text("/gone/bin")
    assert "made by PostgreSQL 99" in cli("init", ok=False).output
    assert [each.name for each in (tmp_path / "server/data").iterdir()] == ["PG_VERSION"]


def test_init_leaves_a_strange_folder_alone(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("KB_HOME", str(tmp_path))
    (tmp_path / "server/data").mkdir(parents=True)
    (tmp_path / "server/data/thesis.txt").write_text("mine")
    assert "Choose another KB_HOME" in cli("init", ok=False).output
    assert (tmp_path / "server/data/thesis.txt").read_text() == "mine"


def test_only_init_creates_anything(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("KB_HOME", str(tmp_path / "new"))
    for command in ("status", "migrate", "doctor"):
        assert "kb init" in cli(command, ok=False).output
    cli("stop", ok=True)
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_kb_postgres_is_named(tmp_path, monkeypatch, cli):
    monkeypatch.setenv("KB_HOME", str(tmp_path))
    monkeypatch.setenv("KB_POSTGRES", str(tmp_path / "bin"))
    assert "Set KB_POSTGRES" in cli("init", ok=False).output


# Python itself may lie in root's home, so everything is imported before the account changes.
AS_ORDINARY_USER = """
import os, pwd, sys
import sqlalchemy as sa, sqlalchemy.dialects.postgresql.psycopg, psycopg.types.hstore
from kb.db.connection import open_engine, private_server
open_engine()
if os.geteuid() == 0:
    account = pwd.getpwnam("daemon")
    os.setgroups([]), os.setgid(account.pw_gid), os.setuid(account.pw_uid)
os.umask(0)
server = private_server()
server.create()
try:
    with open_engine().begin() as connection:
        connection.execute(sa.text("CREATE EXTENSION rdkit"))
        print(connection.scalar(sa.text("SELECT mol_numheavyatoms('CCO')")), flush=True)
    sys.stdin.read()
finally:
    server.stop()
"""


def test_an_ordinary_user_runs_it_under_their_own_account_and_keeps_others_out():
    uid = pwd.getpwnam("daemon").pw_uid if IS_ROOT else os.geteuid()
    programs = installation.obtain().bin
    with tempfile.TemporaryDirectory() as home:
        os.chown(home, uid, -1)
        Path(home).chmod(0o755)
        server = PrivateServer(Path(home))
        with subprocess.Popen(
            [sys.executable, "-c", AS_ORDINARY_USER],
            env=os.environ | {"KB_HOME": home, "KB_POSTGRES": str(programs)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as owner:
            assert owner.stdout.readline() == "3\n"
            assert server.data.stat().st_uid == uid
            assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
            psql = [programs / "psql", public_url(server.url()), "-XAtc", "SELECT 42"]
            for user, expected in [("daemon", "42"), ("nobody", "Permission denied")] * IS_ROOT:
                answer = subprocess.run(psql, capture_output=True, text=True, user=user, cwd="/")
                assert expected in answer.stdout + answer.stderr
        assert owner.returncode == 0
