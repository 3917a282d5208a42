"""The query report: the matches of a search, with a summary of all and drawings of the first."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa
from markupsafe import Markup

from kb.chem.groups import GROUPS
from kb.chem.properties import Property, find_property
from kb.compute.stale_notes import stale_note
from kb.ingest.vocabulary import read_properties
from kb.query.filters import Search
from kb.query.matches import search
from kb.query.search import group_name, search_query
from kb.query.substructure import matched_atoms
from kb.query.where import Limit, parse_where
from kb.reports import charts, credits
from kb.reports.download import download
from kb.reports.page import Page, packed, sql_text
from kb.reports.portraits import Highlighter, Portrait, portraits
from kb.reports.quantities import GRADES, KIND_NOUNS, grades, quantity, short_label

DRAWN_ROWS = 300
_DRAWING_BYTES = 2_200_000
_CHARTED_VALUES = 600_000
_NAMED_POINTS = 5000
_PHRASES = {
    "smarts": "containing {}",
    "smiles": "containing {}",
    "group": "with {}",
    "without": "without {}",
    "similar": "by similarity to {}",
    "name": "named “{}”",
    "source": "listed by {}",
    "formula": "with the formula {}",
    "elements": "with {}",
}


def query_page(connection: sa.Connection, wanted: Search, drawn_rows: int = DRAWN_ROWS) -> Page:
    known = read_properties(connection)
    rows = search(connection, wanted)
    named = [find_property(name, known) for name in rows.attrs["properties"]]
    rows.attrs = {}  # pandas copies them in every step
    properties = [each for each in named if rows[each.name].notna().any()]
    if not wanted.sort and wanted.similar is None:
        rows = _best_known_first(rows, properties)
    shown = _drawn(connection, rows["id"].head(drawn_rows).tolist(), highlighter(wanted))
    limits = [limit for text in wanted.where for limit in parse_where(text, known)]
    context = {
        "total": len(rows),
        "noun": noun(wanted),
        "virtual": int(rows["is_real"].eq(False).sum()) if "is_real" in rows else 0,
        "limits": [limit_text(limit) for limit in limits],
        "wanted": wanted,
        "properties": properties,
        "summaries": [_summary(rows, each) for each in properties],
        "never_measured": credits.never_measured(connection, rows, properties),
        "stale": stale_note(connection, [each.name for each in properties], rows.get),
        "explorer": _explorer(rows, properties),
        "rows": rows.head(len(shown)),
        "portraits": shown,
        "download": download(rows, "kb-query.csv"),
    }
    return Page(
        "query.html",
        "Query report",
        describe(wanted),
        context,
        sql_text(connection, search_query(connection, wanted)),
        sources=credits.sources_of(connection, rows),
        references=credits.methods_of(connection, rows),
        celsius=typed_in_celsius(wanted.where),
    )


def noun(wanted: Search) -> str:
    return KIND_NOUNS[wanted.searched_kind] if wanted.searched_kind else "material"


def describe(wanted: Search) -> str:
    """The materials that a search asks for, in words. Limits are left to `limit_text`."""
    status = {True: "virtual ", False: "real ", None: ""}[wanted.virtual]
    named = replace(
        wanted,
        group=tuple(group_name(each).replace("_", " ") + " groups" for each in wanted.group),
        without=tuple(group_name(each).replace("_", " ") + " groups" for each in wanted.without),
    )
    phrases = [
        phrase.format(value if isinstance(value, str) else " and ".join(value))
        for name, phrase in _PHRASES.items()
        if (value := getattr(named, name))
    ]
    text = f"{status}{noun(wanted)}s {', '.join(phrases)}".strip()
    return text[0].upper() + text[1:]


def limit_text(limit: Limit) -> Markup:
    sign = {">=": "≥", "<=": "≤"}.get(limit.operator, limit.operator)
    value = quantity(limit.value, limit.property.unit, 5)
    return Markup("{} {} {}").format(short_label(limit.property), sign, value)


def typed_in_celsius(limits: Iterable[str]) -> bool:
    return any(re.search(r"℃|celsius|(°|º|deg\w*|\d) ?C\b", text, re.IGNORECASE) for text in limits)


def highlighter(wanted: Search) -> Highlighter | None:
    if wanted.smarts is not None or wanted.smiles is not None:
        return partial(matched_atoms, smarts=wanted.smarts, smiles_query=wanted.smiles)
    if not wanted.group:
        return None
    patterns = [GROUPS[group_name(name)].smarts for name in wanted.group]
    return lambda smiles: {atom for each in patterns for atom in matched_atoms(smiles, smarts=each)}


def grades_of(rows: pd.DataFrame, property: Property) -> pd.Series:
    return grades(rows[f"{property.name}_fidelity"], rows[f"{property.name}_in_domain"])


def point_values(rows: pd.DataFrame, property: Property) -> pd.Series:
    """The values without the bounds, which have no place on an axis or in a median."""
    return rows[property.name].mask(rows[f"{property.name}_relation"].isin(["<", ">"]))


def _best_known_first(rows: pd.DataFrame, properties: list[Property]) -> pd.DataFrame:
    """So that what is measured is among the rows that get drawn."""
    measured = np.sum([grades_of(rows, each).eq("measured") for each in properties], axis=0)
    order = np.lexsort((rows["name"].isna(), np.zeros(len(rows)) - measured))
    return rows.iloc[order].reset_index(drop=True)


def _drawn(connection: sa.Connection, ids: list[int], mark: Highlighter | None) -> list[Portrait]:
    """Fewer than asked for, if the structures are so large that they would bloat the page."""
    by_id = portraits(connection, ids, mark)
    shown, size = [], 0
    for each in ids:
        size += sum(map(len, by_id[each].drawings))
        if size > _DRAWING_BYTES:
            break
        shown.append(by_id[each])
    return shown


def _summary(rows: pd.DataFrame, property: Property) -> dict[str, Any]:
    values, kinds = point_values(rows, property), grades_of(rows, property)
    spans = {
        name: values[kinds == name].quantile([0, 0.5, 1]).tolist()
        for name in GRADES
        if (kinds == name).any()
    }
    return {
        "property": property,
        "counts": kinds.value_counts().to_dict(),
        "spans": spans,
        "bounds": int(rows[property.name].count() - values.count()),
    }


def _explorer(rows: pd.DataFrame, properties: list[Property]) -> dict[str, Any] | None:
    """What `static/explorer.js` reads. The first rows are those of the table."""
    charted = [each for each in properties if point_values(rows, each).count() > 1]
    if not charted:
        return None
    most = _CHARTED_VALUES // len(charted)
    if len(rows) > most:
        sample = rows.iloc[DRAWN_ROWS:].sample(most - DRAWN_ROWS, random_state=0)
        rows = pd.concat([rows.head(DRAWN_ROWS), sample])
    digits = {name: str(place) for place, name in enumerate(GRADES)}
    columns = [
        {
            "title": charts.title(short_label(each), each.unit),
            "kelvin": each.unit == "K",
            "values": [
                None if math.isnan(v) else float(f"{v:.5g}")
                for v in point_values(rows, each).tolist()
            ],
            "grades": "".join(grades_of(rows, each).map(digits).fillna("0")),
        }
        for each in charted
    ]
    data = {
        "size": len(rows),
        "ids": rows["id"].tolist(),
        "names": json.loads(rows["name"].head(_NAMED_POINTS).to_json(orient="values")),
        "columns": columns,
        "grades": list(GRADES),
        "fill": charts.grade_fill(GRADES),
        "marks": charts.by_grade(GRADES),
    }
    text = json.dumps(data, separators=(",", ":"))
    return {"properties": charted, "size": len(rows), "packed": packed(text)}
