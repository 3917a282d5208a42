"""Shared backbone blocks. Stored polymers get none, and so are searched by their chains."""

import sqlalchemy as sa
from alembic import op

from kb.schema.base import Mol

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "block",
        sa.Column(
            "id", sa.Integer(), autoincrement=False, nullable=False, comment="From 1, without gaps."
        ),
        sa.Column(
            "smiles", sa.Text(), nullable=False, comment="From its head, [1*], to its tail, [2*]."
        ),
        sa.Column(
            "molecule",
            Mol(),
            sa.Computed("mol_from_smiles((smiles)::cstring)", persisted=True),
            comment="smiles as a molecule; null if the server cannot read it.",
        ),
        sa.Column(
            "head_kind",
            sa.Text(),
            nullable=False,
            comment="All that SMARTS can ask of the atom at its head.",
        ),
        sa.Column(
            "tail_kind", sa.Text(), nullable=False, comment="The same of the atom at its tail."
        ),
        sa.Column(
            "uses",
            sa.Integer(),
            nullable=False,
            comment="The polymers that list it; a search starts with rare blocks.",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("block_pkey")),
        sa.UniqueConstraint("smiles", name=op.f("block_smiles_key")),
        comment="Derived: a piece of backbone that many polymers share, searched once for all.",
    )
    op.create_index("block_molecule_idx", "block", ["molecule"], postgresql_using="gist")
    op.add_column(
        "polymer",
        sa.Column(
            "blocks",
            sa.ARRAY(sa.Integer()),
            comment="One period as ids of block, negative where reversed; "
            "null if searched by its chain.",
        ),
    )
    op.create_index("polymer_blocks_idx", "polymer", ["blocks"], postgresql_using="gin")
    op.drop_index("polymer_chain_idx")
    op.create_index(
        "polymer_chain_idx",
        "polymer",
        ["chain"],
        postgresql_using="gist",
        postgresql_where=sa.text("blocks IS NULL"),
    )
    op.create_table(
        "training_memo",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False, comment="The memo."),
        sa.Column(
            "data_key",
            sa.Text(),
            nullable=False,
            comment="A digest of a method's version and the values that it reads.",
        ),
        sa.Column(
            "training_keys",
            sa.ARRAY(sa.Text()),
            nullable=False,
            comment="The model.training_key of each budget.",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("training_memo_pkey")),
        comment="Derived: spares reading all labels to learn which model is current.",
    )
