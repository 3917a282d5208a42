"""A private server for each test to ruin, and the same work done without a fault."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import pytest

import kb
from kb.db.server import PrivateServer

CONTENTS = """
    SELECT 'batch', file_name, '', CAST(NULL AS float) FROM ingest_batch
    UNION ALL SELECT 'polymer', smiles, NULL, NULL FROM polymer
    UNION ALL SELECT 'measured', smiles, property, value
        FROM measurement JOIN polymer p ON p.id = material_id
    UNION ALL SELECT 'predicted', smiles, property, value
        FROM prediction JOIN polymer p ON p.id = material_id
    UNION ALL SELECT 'attempt', smiles, property, NULL
        FROM attempt JOIN polymer p ON p.id = material_id
    UNION ALL SELECT 'best', smiles, property, value
        FROM best_value JOIN polymer p ON p.id = material_id
    ORDER BY 1, 2, 3, 4"""


def _contents() -> list[tuple]:
    with kb.connect() as base, base.engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(CONTENTS)]


@dataclass(frozen=True)
class Work:
    """Each command is large enough for worker processes, and `compute` for several commits."""

    ingest: tuple
    compute: tuple = ("compute", "--missing", "--method", "group-contribution")


@contextmanager
def _serving(home: Path):
    server = PrivateServer(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KB_HOME", str(home))
        try:
            yield server
        finally:
            server.stop()


def _sheet(path: Path, link: str, count: int) -> Path:
    sides = islice(product(["C", "CO", "C(C)", "C(F)", "C(Cl)", "C(O)"], repeat=4), count)
    rows = (f"*CC(*){link}{''.join(side)}C,{200 + n / 10}" for n, side in enumerate(sides))
    path.write_text("\n".join(["smiles,Tg (K)", *rows]))
    return path


@pytest.fixture(scope="package")
def original(tmp_path_factory) -> Path:
    home = tmp_path_factory.mktemp("original")
    with _serving(home) as server, kb.connect() as base:
        base.init()
        base.ingest(_sheet(home / "first.csv", "O", 1000), fidelity="experimental")
    with (server.data / "postgresql.conf").open("a") as conf:
        conf.write("fsync = off\nshared_buffers = 32MB\n")  # no test cuts the power
    return server.folder


@pytest.fixture(scope="package")
def work(tmp_path_factory) -> Work:
    sheet = _sheet(tmp_path_factory.mktemp("sheets") / "second.csv", "S", 600)
    return Work(("ingest", sheet, "--fidelity", "experimental"))


@pytest.fixture(scope="package")
def undisturbed(original, work, tmp_path_factory) -> dict[str, list[tuple]]:
    """The contents before any command, and after each one alone."""
    verbs = {
        "before": lambda base: None,
        "ingest": lambda base: base.ingest(work.ingest[1], fidelity="experimental"),
        "compute": lambda base: base.compute(method=work.compute[-1]),
    }
    found = {}
    for name, verb in verbs.items():
        with _copy(original, tmp_path_factory.mktemp("home")), kb.connect() as base:
            verb(base)
            found[name] = _contents()
    return found


@contextmanager
def _copy(original: Path, home: Path):
    subprocess.run(["cp", "-a", f"{original}/.", home / "server"], check=True)
    with _serving(home) as server:
        yield server
    shutil.rmtree(home)


@pytest.fixture
def server(original, undisturbed, tmp_path_factory):
    """A copy of the original, which KB_HOME names."""
    with _copy(original, tmp_path_factory.mktemp("home")) as copy:
        yield copy


@pytest.fixture
def server_on_small_disk(original, undisturbed, small_disk, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (small_disk / "server").mkdir()
    (home / "server").symlink_to(small_disk / "server")
    with _copy(original, home) as copy:
        yield copy


@pytest.fixture
def small_disk(tmp_path_factory):
    """A real file system of 200 MB in memory. It is mounted in a namespace, which needs no root."""
    folder = tmp_path_factory.mktemp("disk")
    as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
    script = 'mount -t tmpfs -o size=200m disk "$0" && echo mounted && read _'
    command = ["unshare", *as_user, "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline(), "This test needs Linux's user namespaces, or root."
        yield Path(f"/proc/{holder.pid}/root{folder}")


@pytest.fixture
def contents():
    return _contents
