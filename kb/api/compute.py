"""Verbs that compute, predict and score."""

import os
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from kb.api.md import MdVerbs
from kb.console import say
from kb.errors import KbError
from kb.query.filters import Search

if TYPE_CHECKING:
    import pandas as pd

    from kb.compute.cluster.client import Scheduler
    from kb.ingest.records import Question

Names = str | Sequence[str] | None
Numbers = str | float | Sequence[float] | None

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".zip", ".gz", ".smi")


class ComputeVerbs(MdVerbs):
    def compute(
        self,
        missing: bool = True,
        *,
        stale: bool = False,
        retry: bool = False,
        property: Names = None,
        method: Names = None,
        budget: str | None = None,
        limit: int | None = None,
        scheduler: "Scheduler | None" = None,
        dry_run: bool = False,
        **filters: Any,
    ) -> "pd.DataFrame":
        """Compute what has no result yet, for the materials that the search keywords select.

        `stale` also refreshes results whose inputs changed; `retry` tries again what failed or was
        not applicable. `scheduler` is a Dask scheduler's address, or a cluster object such as
        dask-jobqueue's. Returns the outcomes per method and property, or with `dry_run` the plan.
        """
        from kb.compute.cluster.chunks import run_on_cluster
        from kb.compute.cluster.client import connect
        from kb.compute.method import Simulation
        from kb.compute.plan import Scope, chosen_steps, other_stale_steps, plan
        from kb.compute.registry import with_budget
        from kb.compute.run import describe_plan, only_compute, run
        from kb.compute.sync import sync_definitions
        from kb.query.search import matching_materials

        if not (missing or stale or retry):
            raise KbError("Say what to compute: --missing, --stale or --retry.")
        wanted = Search.of(**filters)
        with self._transaction() as connection:
            if not dry_run:
                sync_definitions(connection)
            steps = chosen_steps(connection, _names(property), _names(method))
            budgeted = with_budget([step.method for step in steps], budget)
            steps = [replace(s, method=each) for s, each in zip(steps, budgeted, strict=True)]
            materials = matching_materials(connection, wanted) if wanted != Search() else None
            if stale and not (property or method):
                for step in other_stale_steps(connection, steps, materials):
                    if step.method.cost == "cheap":
                        steps.append(step)
                    else:
                        say(
                            "An expensive method is refreshed only when named: kb compute --stale "
                            f"--method {step.method.name} --property {step.property.name}"
                        )
            simulations = {
                s.method.name: s.method for s in steps if isinstance(s.method, Simulation)
            }
            if simulations and (len(_names(method)) > 1):
                raise KbError("Run a simulation by itself: give one --method.")
            ids = (
                list(connection.scalars(materials))
                if simulations and materials is not None
                else None
            )
        for simulation in simulations.values():
            return self._simulate_missing(simulation, ids, limit, dry_run, retry, scheduler)
        scope = Scope(missing, stale, retry, materials, limit)
        if dry_run:
            with self._transaction() as connection:
                return describe_plan(plan(connection, steps, scope))
        with connect(scheduler) as cluster, only_compute(self.engine):
            with self._transaction() as connection:
                due = plan(connection, steps, scope)
            return run(self.engine, due, partial(run_on_cluster, cluster) if cluster else None)

    def predict(
        self,
        material: str | int | os.PathLike[str] | Sequence[str],
        property: str,
        *,
        unit: str | None = None,
        temperature: Numbers = None,
        method: str | None = None,
        ratio: Numbers = None,
        increments: bool = False,
        series: bool = False,
        map: Names = None,
        kind: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> "pd.DataFrame":
        """One row per input: a material, several, or a file of them. None of them is stored.

        An input that gets no value keeps its row, with the reason in `note`. `map` says what a
        file's columns hold, as `HEADER=FIELD[:UNIT]`; it and the keywords after it are `ingest`'s.
        """
        from kb.chem.properties import find_property
        from kb.chem.units import is_molar_conversion
        from kb.compute.predict import Oracle
        from kb.compute.prediction_table import expand, prediction_table, series_table
        from kb.ingest.vocabulary import read_properties
        from kb.reports.notebook import with_drawings

        temperatures = _numbers(temperature, "--temperature", "K")
        ratios = _numbers(ratio, "--ratio")
        with self._transaction() as connection:
            named = find_property(property, read_properties(connection))
            if temperatures and not named.depends_on_temperature:
                raise KbError(f"{named.name} has no test temperature. Leave out --temperature.")
            unit = unit or named.unit
            is_molar_conversion(unit, named.unit)  # refuse a wrong unit before any training
            oracle = Oracle(connection, named, method)
            reading = {"kind": kind, "sheet": sheet, "encoding": encoding, "decimal": decimal}
            questions = _questions(connection, material, _names(map), reading)
            if series:
                return series_table(oracle, questions, named, unit, temperatures)
            questions = expand(questions, temperatures, ratios)
            return with_drawings(
                prediction_table(connection, oracle, questions, named, unit, increments)
            )

    def evaluate(
        self, property: str, *, by: str | None = None, held_out: bool = False, **options: Any
    ) -> "pd.DataFrame":
        """Cross-validated scores per method; with `held_out`, the predictions behind them.

        The keywords are the options of `kb evaluate`.
        """
        from kb.compute.evaluate import cross_validate, summarise
        from kb.compute.language_model import LanguageModel
        from kb.compute.scored_labels import Evaluation

        methods, hide = _names(options.pop("method", None)), _names(options.pop("hide", None))
        kelvin = _numbers(options.pop("temperature", None), "--temperature", "K")
        if len(kelvin) > 1:
            raise KbError("Give one --temperature, or score all of them with --by temperature")
        asked = {each.name: options.pop(each.name, None) for each in fields(LanguageModel)}
        asked = {k: v for k, v in asked.items() if v is not False and v not in (None, ())}
        if options.get("split") == "five-families":
            options |= {"split": "family", "five_families": True}
        wanted = Evaluation(property, methods, hide=hide, **options)
        with self._transaction() as connection:
            if asked:
                prompters = LanguageModel(**asked).prompters(connection, property)
                wanted = replace(wanted, unregistered=prompters)
            rows = cross_validate(connection, replace(wanted, temperature=next(iter(kelvin), None)))
        return rows if held_out else summarise(rows, by)

    def methods(self) -> "pd.DataFrame":
        """Every method, with the rank of its values for each property."""
        import pandas as pd

        from kb.compute.registry import all_methods

        rows = [
            (
                *(each.name, each.kind, each.cost, each.fidelity),
                dict(each.ranks)
                | ({"any": each.any_property_rank} if each.any_property_rank else {}),
                *(each.description, each.is_variant),
            )
            for each in all_methods().values()
        ]
        columns = ["method", "kind", "cost", "fidelity", "ranks", "description", "is_variant"]
        return pd.DataFrame(rows, columns=columns).sort_values(["kind", "cost"], ignore_index=True)


def _names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def _numbers(given: Numbers, option: str, unit: str | None = None) -> list[float]:
    from kb.compute.grids import parse_grid

    if given is None:
        return []
    texts = [given] if isinstance(given, str | int | float) else given
    return [number for text in texts for number in parse_grid(str(text), option, unit)]


def _questions(
    connection: sa.Connection, given: Any, mapped: Sequence[str], reading: dict[str, str | None]
) -> list["Question"]:
    from kb.ingest.column_map import ColumnMap, map_options
    from kb.ingest.readers.subjects import read_subjects
    from kb.ingest.records import Question
    from kb.ingest.vocabulary import read_vocabulary
    from kb.query.lookup import parse_material

    if isinstance(given, os.PathLike) or (isinstance(given, str) and _names_a_file(given)):
        column_map = ColumnMap().overridden(reading | {"columns": map_options(mapped)})
        return read_subjects(Path(given), read_vocabulary(connection), column_map)
    if needless := [name for name, value in {"map": mapped, **reading}.items() if value]:
        raise KbError(f"That option says how to read a file. Leave out --{needless[0]}")
    if isinstance(given, str | int):
        return [Question(str(given), parse_material(connection, str(given)))]
    questions = []
    for text in map(str, given):
        try:
            questions.append(Question(text, parse_material(connection, text)))
        except KbError as error:
            questions.append(Question(text, None, str(error)))
    return questions


def _names_a_file(text: str) -> bool:
    # os.path, unlike Path, answers "no" for a SMILES that is too long for a file name.
    return text.lower().endswith(_TABLE_SUFFIXES) or os.path.isfile(text)  # noqa: PTH113
