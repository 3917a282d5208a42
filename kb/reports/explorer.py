"""The data behind the query report's linked histograms and scatter plot."""

import json
import math
from typing import Any

import pandas as pd

from kb.chem.properties import Property
from kb.reports import charts
from kb.reports.page import packed
from kb.reports.quantities import GRADES, grades_of, point_values, short_label

_CHARTED_VALUES = 600_000
_NAMED_POINTS = 5000


def explorer(rows: pd.DataFrame, properties: list[Property], kept: int) -> dict[str, Any] | None:
    """What `static/explorer.js` reads. The first `kept` rows, the table's, are in any sample."""
    charted = [each for each in properties if point_values(rows, each).count() > 1]
    if not charted:
        return None
    most = _CHARTED_VALUES // len(charted)
    if len(rows) > most:
        sample = rows.iloc[kept:].sample(most - kept, random_state=0)
        rows = pd.concat([rows.head(kept), sample])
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
