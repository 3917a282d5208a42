"""What a shareable export may use."""

import sqlalchemy as sa

from kb.schema.best import best_choice

# A prediction `d` is restricted when it was computed from, or trained on, a restricted value.
_RESTRICTED = "measurement r JOIN source s ON s.id = r.source_id AND NOT s.shareable"
IS_SHAREABLE_PREDICTION = f"""
    (d.inputs = '{{}}' OR d.material_id NOT IN (SELECT r.material_id FROM {_RESTRICTED}))
    AND (d.model_id IS NULL OR d.model_id NOT IN (
        SELECT model_id FROM model_row JOIN ({_RESTRICTED}) ON r.id = measurement_id))"""

_OTHER_COLUMNS = ", ".join(
    f"b.{each.name}" for each in best_choice.c if each.name not in ("value", "relation", "fidelity")
)
_IS_RESTRICTED = "b.sources && ARRAY(SELECT name FROM source WHERE NOT shareable)"

_BEST = f"""
    SELECT b.value, b.relation, b.fidelity, {_OTHER_COLUMNS}
    FROM best_choice b LEFT JOIN prediction d USING (material_id, property, method)
    WHERE NOT {_IS_RESTRICTED} AND (b.n > 0 OR {IS_SHAREABLE_PREDICTION})
    UNION ALL
    SELECT others.*, {_OTHER_COLUMNS}
    FROM best_choice b JOIN property p ON p.name = b.property, LATERAL (
        SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY m.value) AS value,
               CASE WHEN m.relation IN ('<', '>') THEN m.relation ELSE '=' END AS relation,
               max(m.fidelity) AS fidelity
        FROM measurement m JOIN source s ON s.id = m.source_id AND s.shareable
        WHERE (m.material_id, m.property) = (b.material_id, b.property)
          AND m.retracted_at IS NULL AND m.excluded IS NULL AND NOT m.implausible
          AND (NOT p.depends_on_temperature
               OR coalesce(m.temperature, 298.15) BETWEEN 293 AND 303.151)
        GROUP BY m.fidelity IN ('experimental', 'evaluated'), 2
        ORDER BY m.fidelity IN ('experimental', 'evaluated') DESC, max(m.relation) IN ('<', '>')
        LIMIT 1) others
    WHERE {_IS_RESTRICTED}"""


def shareable_best() -> sa.Subquery:
    """Best values to select by: which materials pass a limit must not reveal restricted values.

    Where the best value rests on one, the median of the shareable values stands in for it.
    """
    columns = {each.name: each.type for each in best_choice.c}
    return sa.text(_BEST).columns(**columns).subquery()
