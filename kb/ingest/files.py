"""The cells of a file, as text: delimited text, XLSX or Parquet, plain, zipped or gzipped."""

import csv
import gzip
import hashlib
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from kb.errors import KbError
from kb.ingest.cells import StoredNumber
from kb.spreadsheet import from_text

MAX_BYTES = 256 * 2**20  # of a file, and of what an archive or a workbook unpacks to
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_MEMBERS = 100
HEADER_WITHIN = 100  # rows

_SEPARATORS = "\t;|,"
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".smi", ".xlsx", ".parquet"}
_LINE = re.compile(r"(?!\Z)([^\r\n]*+)(?:\r\n?|\n)?")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")

# How many of a row's cells are column names that the caller knows.
HeaderScore = Callable[[tuple[str, ...]], int]


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    name: str  # of the worksheet or the archive's member; empty for a plain file
    rows: list[Row]  # those that are not blank
    guessed_encoding: str | None = None  # set when the text is not Unicode
    is_text: bool = False


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_sheets(
    path: Path, encoding: str | None = None, header_score: HeaderScore | None = None
) -> list[Sheet]:
    """Every sheet or member of the file. `header_score` helps to tell the separator."""
    if not path.is_file():
        raise KbError(f"There is no file {path}. Give the path of a CSV, TSV or XLSX table.")
    try:
        with path.open("rb") as file:
            return [
                sheet
                for name, data in _unpack(_read_limited(file))
                for sheet in _sheets(name, data, encoding, header_score)
            ]
    except KbError as error:
        raise KbError(f"{path.name}: {error}") from None


def _read_limited(file: IO[bytes] | gzip.GzipFile) -> bytes:
    data = file.read(MAX_BYTES + 1)
    _check_size(len(data))
    return data


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise KbError(f"it holds more than {MAX_BYTES // 2**20} MiB. Split it into smaller files.")


def _unpack(data: bytes) -> list[tuple[str, bytes]]:
    try:
        if data.startswith(b"\x1f\x8b"):
            return [("", _read_limited(gzip.GzipFile(fileobj=io.BytesIO(data))))]
        if not data.startswith(b"PK\x03\x04"):
            return [("", data)]
        archive = zipfile.ZipFile(io.BytesIO(data))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return [("", data)]
        members = [each for each in archive.infolist() if _is_table(each.filename)]
        if not 0 < len(members) <= MAX_MEMBERS:
            raise KbError(f"an archive must hold 1 to {MAX_MEMBERS} CSV, TSV or XLSX files.")
        _check_size(sum(member.file_size for member in members))
        return [(member.filename, _read_limited(archive.open(member))) for member in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise KbError(f"it cannot be unpacked ({error}). Save or download it again.") from None


def _is_table(member: str) -> bool:
    path = PurePosixPath(member)
    return path.suffix.lower() in _TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


def _sheets(
    name: str, data: bytes, encoding: str | None, header_score: HeaderScore | None
) -> list[Sheet]:
    if data.startswith((b"\xd0\xcf\x11\xe0", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")):
        raise KbError("it is not a format that kb reads. Save it as CSV, or XLSX with no password.")
    if not data.startswith((b"PK\x03\x04", b"PAR1")):
        return [_delimited(name, data, encoding, header_score)]
    try:
        return [_parquet(name, data)] if data.startswith(b"PAR1") else _workbook(name, data)
    except KbError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything in these libraries
        raise KbError(f"it cannot be read ({error}). Save it again as XLSX or CSV.") from None


def _delimited(
    name: str, data: bytes, encoding: str | None, header_score: HeaderScore | None
) -> Sheet:
    text, used = _decode(data, encoding)
    _check_extent(rows=text.count("\n"))
    rows = _collect(_split(text, _separator(text[:200_000], header_score), strict=True))
    return Sheet(name, rows, None if not used or "utf" in used else used, is_text=True)


def _decode(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and its encoding if that was guessed."""
    from bs4 import UnicodeDammit

    if not encoding:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
        return (decoded.unicode_markup or "").lstrip("\ufeff"), decoded.original_encoding
    try:
        return data.decode(encoding).lstrip("\ufeff"), None
    except (LookupError, UnicodeError) as error:
        raise KbError(f"{error}. Name the file's encoding with --encoding NAME.") from None


def _split(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    # Not through StringIO, which would copy the text at four bytes a character.
    lines = (found[1] + "\n" for found in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, list(map(from_text, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise KbError(
                f"line {line} has a stray quote or an overlong cell ({error}). Mend that line."
            ) from None


def _separator(start: str, header_score: HeaderScore | None) -> str:
    """The separator that shows the most known columns, and then the most even rows."""

    def merit(separator: str) -> tuple[int, bool, int]:
        rows = _collect(islice(_split(start, separator, strict=False), HEADER_WITHIN))
        if not rows:
            return 0, False, 0
        if header_score is None:
            widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
            return 0, False, max(widths.values(), default=0)
        header = max((row.cells for row in rows), key=header_score)
        even = sum(len(row.cells) == len(header) for row in rows)
        return header_score(header), len(header) > 1, even

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    # Spaces also part the words of a title, so they count only when nothing else works.
    return " " if merits[best][:2] == (0, False) and merit(" ")[0] > 1 else best


def _workbook(name: str, data: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()))
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions it drops
        typed, results = (
            load_workbook(io.BytesIO(data), read_only=True, data_only=each).worksheets
            for each in (False, True)
        )
        return [
            Sheet(f"{name} {sheet.title}".strip(), _collect(_worksheet_rows(sheet, computed)))
            for sheet, computed in zip(typed, results, strict=True)
        ]


def _worksheet_rows(typed: Any, computed: Any) -> Iterator[tuple[int, list[str]]]:
    """A formula gives its result; if it was never calculated, its text and not a blank."""
    typed.reset_dimensions()  # some programs state a wrong size
    computed.reset_dimensions()
    results = enumerate(computed.iter_rows(), 1)  # read only as far as there are formulas
    for line, cells in enumerate(typed.iter_rows(), 1):
        if any(cell.data_type == "f" for cell in cells):
            shown = next(row for number, row in results if number == line)
            cells = [
                result if result.value is not None or result.data_type == "str" else cell
                for cell, result in zip(cells, shown, strict=True)
            ]
        yield line, list(map(_workbook_cell, cells))


def _workbook_cell(cell: Any) -> str:
    is_number = cell.data_type == "n" and cell.value is not None
    if is_number and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format or ""):
        return StoredNumber(f"{cell.value * 100:.15g}%")  # a cell that shows 45% holds 0.45
    return _as_text(cell.value)


def _parquet(name: str, data: bytes) -> Sheet:
    from pyarrow import parquet

    file = parquet.ParquetFile(io.BytesIO(data))
    about = file.metadata
    _check_size(sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)))
    _check_extent(about.num_rows, about.num_columns, about.num_rows * about.num_columns)
    rows = (
        [_as_text(cell) for cell in row]
        for batch in file.iter_batches()
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    )
    return Sheet(name, [Row(1, tuple(file.schema_arrow.names)), *_collect(enumerate(rows, 2))])


def _as_text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return StoredNumber(repr(value).removesuffix(".0"))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _collect(lines: Iterable[tuple[int, list[str]]]) -> list[Row]:
    rows, cell_count = [], 0
    for line, cells in lines:
        cell_count += len(cells)
        _check_extent(line, len(cells) if any(cells[MAX_COLUMNS:]) else 0, cell_count)
        tidy = tuple(map(_tidy, cells[:MAX_COLUMNS]))
        if any(tidy):
            rows.append(Row(line, tidy))
    return rows


def _check_extent(rows: int, columns: int = 0, cells: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or cells > MAX_CELLS:
        raise KbError(
            f"a table has at most {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and"
            f" {MAX_CELLS:,} cells. Split it into smaller files."
        )


def _tidy(cell: str) -> str:
    if isinstance(cell, StoredNumber):
        return cell
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
        cell = re.sub("[\u00a0\u2009\u202f]", " ", cell)
    return cell.strip()
