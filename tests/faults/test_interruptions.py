"""Real commands that are killed, lose their server, or run twice at once."""

import os
import signal
from contextlib import contextmanager, suppress

import psutil
import pytest

import kb
from kb.db.server import PrivateServer

# Each stops the command late: an ingest has written its materials and values, and a compute has
# committed its first chunks.
OBSTACLES = {
    "ingest": "LOCK best_choice IN SHARE MODE",
    "compute": "SELECT FROM material WHERE id = (SELECT max(id) FROM polymer) FOR UPDATE",
}


@contextmanager
def holding(statement):
    """Yields a function that counts the sessions which wait for a lock."""
    with kb.connect() as base:
        connection = base.engine.connect()
        try:
            connection.exec_driver_sql(statement)
            waiting = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
            yield lambda: connection.exec_driver_sql(waiting).scalar()
        finally:
            connection.invalidate()  # its server may be dead


def kill(command, server):
    command.kill()


def ctrl_c(command, server):
    os.killpg(command.pid, signal.SIGINT)


def kill_postmaster(command, server):
    os.kill(server.pid(), signal.SIGKILL)


def kill_all_of_postgresql(command, server):
    postmaster = psutil.Process(server.pid())
    for process in [postmaster, *postmaster.children()]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@pytest.mark.parametrize(
    ("verb", "fault", "message"),
    [
        ("ingest", kill, ""),
        ("compute", kill, ""),
        ("ingest", ctrl_c, "Aborted"),
        ("compute", ctrl_c, "Aborted"),
        ("ingest", kill_postmaster, "What was committed is safe"),
        ("compute", kill_all_of_postgresql, "What was committed is safe"),
    ],
)
def test_a_fault_midway_loses_no_commit_and_the_next_command_finishes(
    verb, fault, message, server, work, undisturbed, contents, start, wait_for, cli
):
    arguments = getattr(work, verb)
    with holding(OBSTACLES[verb]) as waiting:
        command = start(*arguments)
        wait_for(waiting, command)
        committed = contents()
        fault(command, server)
        said = command.communicate(timeout=60)[1]  # which also waits for its worker processes
        if fault in (kill, ctrl_c):
            wait_for(lambda: not waiting())  # or its locks would stay until its statement ends
    assert command.returncode and message in said and "Traceback" not in said
    assert contents() == committed != undisturbed[verb]
    assert (committed == undisturbed["before"]) == (verb == "ingest")
    cli(*arguments, ok=True)
    assert contents() == undisturbed[verb]


def test_a_worker_process_that_dies_in_an_ingest_is_named(
    server, work, undisturbed, contents, start, wait_for, monkeypatch
):
    def workers():
        children = psutil.Process(command.pid).children()
        with suppress(psutil.NoSuchProcess):
            return [each for each in children if "--process-name" in each.cmdline()]

    command = start(*work.ingest)
    wait_for(workers, command)[0].kill()
    said = command.communicate(timeout=60)[1]
    assert "A worker process died" in said and "Traceback" not in said
    assert contents() == undisturbed["before"]


def test_two_overlapping_ingests_store_each_polymer_and_value_once(
    server, work, undisturbed, contents, start, wait_for
):
    with holding(OBSTACLES["ingest"]) as waiting:
        commands = [start(*work.ingest), start(*work.ingest)]
        wait_for(lambda: waiting() == 2, *commands)
    assert [command.wait() for command in commands] == [0, 0]
    assert contents() == undisturbed["ingest"]


def test_two_files_that_share_new_polymers_load_side_by_side(server, start, wait_for, tmp_path):
    units = [f"*CC(*){'C' * n}I" for n in range(1, 9)]
    with holding(OBSTACLES["ingest"]) as waiting:
        commands = []
        for tg, some in [(300, units[:6]), (310, units[:1:-1])]:
            (sheet := tmp_path / f"{tg}.csv").write_text(
                "smiles,Tg (K)\n" + "".join(f"{unit},{tg}\n" for unit in some)
            )
            commands.append(start("ingest", sheet, "--fidelity", "experimental"))
        wait_for(lambda: waiting() == 2, *commands)
    assert [command.wait() for command in commands] == [0, 0]
    with kb.connect() as base:
        best = base.sql("""SELECT value FROM best_value JOIN polymer p ON p.id = material_id
                           WHERE smiles LIKE '%I%' ORDER BY length(smiles)""")
    assert list(best.value) == [300, 300, 305, 305, 305, 305, 310, 310]


def test_two_computes_at_once_do_the_work_once(
    server, work, undisturbed, contents, start, wait_for
):
    with holding(OBSTACLES["compute"]) as waiting:
        commands = [start(*work.compute), start(*work.compute)]
        wait_for(lambda: waiting() == 2, *commands)
    said = [command.communicate()[1] for command in commands]
    assert [command.returncode for command in commands] == [0, 0]
    assert sum("Waiting for another" in each and "Nothing to do" in each for each in said) == 1
    assert contents() == undisturbed["compute"]


def test_an_init_that_is_killed_does_not_hinder_the_next(
    start, wait_for, cli, tmp_path, monkeypatch
):
    monkeypatch.setenv("KB_HOME", str(tmp_path))
    server = PrivateServer(tmp_path)
    first = start("init")
    wait_for((server.folder / "data.new/global").exists, first)
    first.kill()  # its initdb goes on
    try:
        cli("init", ok=True)
        cli("show", "polystyrene", ok=True)
    finally:
        server.stop()
