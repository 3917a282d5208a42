"""A real Dask scheduler and real worker processes, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

# `dask`, in a process that cannot import some modules.
DASK = """
import sys
for name in sys.argv.pop(1).split(","):
    sys.modules[name] = None
{prelude}
from dask.__main__ import main
main()
"""
NO_DATABASE = "psycopg,sqlalchemy.dialects.postgresql.psycopg"
# Nor can a worker open the files of the tests, among them their KB_HOME.
NO_FILES = """
def refuse(event, arguments):
    path = str(arguments[0]) if event == "open" else ""
    if path.startswith({others!r}) and not path.startswith({own!r}):
        raise PermissionError(path)
sys.addaudithook(refuse)
"""


class Dask:
    """A task fails once it has killed two workers. No dead worker is replaced by itself."""

    def __init__(self, folder, wait_for, *options, settings=None):
        self.folder, self.wait_for, self.settings = folder, wait_for, settings or {}
        self.processes = ExitStack()
        self.workers = []
        self.file = folder / "scheduler.json"
        private = ["--port=0", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={self.file}"]
        self.scheduler = self._start("kb", "", "scheduler", *private, *options)
        self.address = wait_for(self._published, self.scheduler)

    def add_worker(self, *, without=NO_DATABASE, prelude=""):
        prelude += NO_FILES.format(others=str(self.folder.parent), own=str(self.folder))
        options = ["--no-nanny", "--nthreads=1", "--memory-limit=0", "--local-directory=."]
        private = "--dashboard-address=127.0.0.1:0"
        self.workers.append(
            self._start(without, prelude, "worker", self.address, private, *options)
        )
        return self.workers[-1]

    def fill(self, count=2):
        self.workers = [each for each in self.workers if each.poll() is None]
        for _ in range(count - len(self.workers)):
            self.add_worker()

    def _start(self, without, prelude, *arguments):
        command = [sys.executable, "-c", DASK.format(prelude=prelude), without, *arguments]
        settings = self.settings | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
        settings |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        inherited = {k: v for k, v in os.environ.items() if k not in ("KB_DATABASE_URL", "KB_HOME")}
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*command, "--host=127.0.0.1", "--no-dashboard"],
                cwd=self.folder,
                env=inherited | settings,
                stderr=log,
            )
        self.processes.enter_context(process)
        self.processes.callback(process.kill)
        return process

    def _published(self):
        try:
            return json.loads(self.file.read_text())["address"]
        except (FileNotFoundError, json.JSONDecodeError):
            return None


@pytest.fixture(scope="module")
def new_dask(tmp_path_factory, wait_for):
    with ExitStack() as stack:

        def make(*options, **more):
            made = Dask(tmp_path_factory.mktemp("dask"), wait_for, *options, **more)
            stack.enter_context(made.processes)
            return made

        yield make


@pytest.fixture(scope="module")
def shared_dask(new_dask):
    dask = new_dask()
    with Client(dask.address, set_as_default=False) as dask.observer:
        yield dask


@pytest.fixture
def dask(shared_dask, wait_for):
    """With two workers. Whatever the test does, it must leave no work behind."""
    observer = shared_dask.observer
    shared_dask.fill()
    wait_for(lambda: len(observer.nthreads()) == 2, *shared_dask.workers)
    yield shared_dask
    wait_for(
        lambda: not observer.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
    )
