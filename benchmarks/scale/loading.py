"""`kb ingest` and `kb compute --missing`, each beside its baseline."""

from pathlib import Path

import numpy as np
import sqlalchemy as sa
from catboost import CatBoostRegressor
from meter import Cost, kb_command, metered, timed
from rdkit import Chem
from rdkit.Chem.Descriptors import CalcMolDescriptors

from kb.db.bulk import copy_rows

_DESCRIBED = 1000


def ingest(engine: sa.Engine, file: Path, rows: int, sample: int) -> None:
    """Also makes the table `plain`: a sample of all chains under a bare index."""
    with engine.connect() as connection:
        last_old_id = connection.scalar(sa.text("SELECT max(id) FROM material"))
    with metered() as cost:
        kb_command("ingest", file, "--source", "library")
    with engine.begin() as connection:
        chains = connection.execute(
            sa.text("""SELECT id, chain_smiles FROM polymer JOIN material m USING (id)
                       WHERE m.kind = 'polymer' ORDER BY key LIMIT :sample"""),
            {"sample": sample},
        ).all()
        new = sorted(tuple(row) for row in chains if row.id > last_old_id)
        connection.execute(sa.text("CREATE TABLE plain (id bigint, chain mol)"))
        with metered() as bare:
            copy_rows(connection, "plain", ["id", "chain"], new)
            connection.execute(sa.text("CREATE INDEX ON plain USING gist (chain)"))
        old = (tuple(row) for row in chains if row.id <= last_old_id)
        copy_rows(connection, "plain", ["id", "chain"], old)
        connection.execute(sa.text("ALTER TABLE plain ADD PRIMARY KEY (id); ANALYZE plain"))
    each, baseline = cost.cpu_seconds / rows, bare.cpu_seconds / len(new)
    _report("ingest", cost, rows)
    print(
        f"  COPY and GiST: {1000 * baseline:.2f} ms of CPU a row; kb takes {each / baseline:.2f} x"
    )


def compute(engine: sa.Engine) -> None:
    untried = "FROM polymer p WHERE NOT EXISTS (SELECT FROM prediction WHERE material_id = p.id)"
    with engine.connect() as connection:
        rows = connection.scalar(sa.text(f"SELECT count(*) {untried}"))
        some = sa.text(f"SELECT smiles {untried} ORDER BY id DESC LIMIT {_DESCRIBED}")
        units = connection.scalars(some).all()
    with metered() as cost:
        kb_command("compute", "--missing")
    booster = CatBoostRegressor(silent=True, allow_writing_files=False)
    booster.fit(_descriptors(units[:30]), np.arange(30))
    _, seconds = timed(lambda: booster.predict(_descriptors(units), thread_count=1))
    baseline = seconds / len(units)
    _report("compute --missing", cost, rows)
    print(
        f"  descriptors and CatBoost: {1000 * baseline:.2f} ms a row;"
        f" kb is {baseline * rows / cost.seconds:.1f} x as fast"
    )


def _descriptors(units: list[str]) -> np.ndarray:
    molecules = map(Chem.MolFromSmiles, units)
    return np.array([list(CalcMolDescriptors(each).values()) for each in molecules], float)


def _report(job: str, cost: Cost, rows: int) -> None:
    print(
        f"{job}: {cost.seconds:.0f} s; {1000 * cost.seconds / rows:.2f} ms a row,"
        f" {1000 * cost.cpu_seconds / rows:.2f} of CPU;"
        f" {cost.cpu_seconds / cost.seconds:.2f} cores;"
        f" {cost.own_bytes / 1e9:.2f} GB, {cost.all_bytes / 1e9:.2f} with the server"
    )
