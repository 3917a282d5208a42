"""A table of materials to predict for. It has the columns that `kb ingest` reads."""

from pathlib import Path

from kb.console import say
from kb.errors import KbError, unknown
from kb.ingest.column_map import ColumnMap
from kb.ingest.files.sheets import Row
from kb.ingest.readers.table import find_tables
from kb.ingest.readers.table_columns import Columns, header_key
from kb.ingest.readers.table_conditions import read_conditions
from kb.ingest.readers.table_layout import Layout, lay_out
from kb.ingest.readers.table_materials import Materials
from kb.ingest.records import Question, Vocabulary

_NO_MAP = ColumnMap()


def read_subjects(
    path: Path, vocabulary: Vocabulary, column_map: ColumnMap = _NO_MAP
) -> list[Question]:
    """One question for each row of data, in order. Columns of values are passed over."""
    columns = Columns(column_map, vocabulary.properties)
    questions = []
    tables = find_tables(path, columns, [])
    for table in tables:
        layout = lay_out(table, columns, with_values=False)
        for note in layout.notes:
            say(note)
        materials = Materials(layout, table.rows, vocabulary, column_map.kind)
        by_line = {row.line: _question(row, layout, materials) for row in table.rows}
        for bad in table.bad_rows:
            by_line[bad.line] = Question(",".join(bad.cells), None, bad.reason)
        questions += [by_line[line] for line in sorted(by_line)]
    headers = [each or f"column {n + 1}" for t in tables for n, each in enumerate(t.header)]
    for mapped in column_map.columns:
        if header_key(mapped) not in map(header_key, headers):
            raise unknown("column in --map", mapped, headers)
    return questions


def _question(row: Row, layout: Layout, materials: Materials) -> Question:
    try:
        found = materials.find(row)
        conditions = read_conditions(layout, row.cells)
    except KbError as error:
        return Question(materials.written(row.cells), None, str(error))
    cure = {"cure": conditions.sample.cure} if conditions.sample and conditions.sample.cure else {}
    return Question(
        found.as_written, found.material, None, conditions.temperature, conditions.others | cure
    )
