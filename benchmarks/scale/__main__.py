"""The jobs of a large knowledge base, each beside its baseline. See docs/scale.md."""

import os
import shutil
import sys
from itertools import islice
from pathlib import Path

import click
import loading
import searching
from library import SIZE, write_library
from meter import kb_command
from rdkit import RDLogger

import kb

JOBS = ("ingest", "compute", "groups", "smarts", "first")


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, resolve_path=True))
@click.argument("rows", type=click.IntRange(1000, SIZE))
@click.option("--sample", default=50_000, show_default=True, help="Chains for the baselines.")
@click.option("--job", "jobs", multiple=True, type=click.Choice(JOBS), default=JOBS)
def main(folder: Path, rows: int, sample: int, jobs: tuple[str, ...]) -> None:
    """Add ROWS polymers to the open data, in a knowledge base under FOLDER, which is kept."""
    RDLogger.DisableLog("rdApp.*")
    sys.stdout.reconfigure(line_buffering=True)
    os.environ.pop("KB_DATABASE_URL", None)
    home, file = folder / str(rows), folder / f"{rows}.csv"
    if "ingest" in jobs:
        _write_start_of_library(folder / "library.smi", rows, file)
        shutil.copytree(_open_data(folder / "open"), home)
    os.environ["KB_HOME"] = str(home)
    with kb.connect() as base:
        if "ingest" in jobs:
            loading.ingest(base.engine, file, rows, sample)
        if "compute" in jobs:
            loading.compute(base.engine)
        with base.engine.connect() as connection:
            if "groups" in jobs:
                searching.count_groups(connection)
            if "smarts" in jobs:
                searching.count_smarts(connection)
            if "first" in jobs:
                searching.first_answers(connection)
        base.stop()


def _write_start_of_library(library: Path, rows: int, file: Path) -> None:
    if not library.exists():
        library.parent.mkdir(parents=True, exist_ok=True)
        write_library(library)
    with library.open() as units:
        file.write_text("".join(["smiles\n", *islice(units, rows)]))


def _open_data(home: Path) -> Path:
    """A stopped knowledge base with the open data, and the models that are trained on it."""
    os.environ["KB_HOME"] = str(home)
    for command in ("init", "ingest open", "compute --missing", "stop"):
        kb_command(*command.split())
    return home


if __name__ == "__main__":
    main()
