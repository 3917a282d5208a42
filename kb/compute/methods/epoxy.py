"""Properties of epoxy formulations."""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Literal

from kb.chem.materials import Kind
from kb.compute.method import Cost, Learner, Model, ModelState, TrainingSet
from kb.errors import KbError

_MECHANICAL = (
    *("tensile_strength", "elastic_modulus", "flexural_strength", "compressive_strength"),
    *("compressive_yield_strength", "adhesive_strength", "fracture_energy"),
)
_PROPERTIES = (
    *("tg", "td5", "permittivity", "dielectric_loss", "breakdown_strength", "density"),
    *_MECHANICAL,
)


_COMPARISONS = {
    "pls": "partial least squares",
    "ridge": "ridge regression",
    "kernel-ridge": "kernel ridge regression",
    "forest": "random forest",
    "boosting": "gradient boosting",
    "knn": "k nearest neighbours",
    "gp": "plain Gaussian process",
}


@dataclass(frozen=True, kw_only=True)
class _FormulationLearner(Learner):
    kind: Kind = "formulation"
    version: int = 1

    def rows(self, data: TrainingSet) -> TrainingSet:
        from kb.compute.learn.epoxy.training import usable

        return usable(data, self.related)


@dataclass(frozen=True, kw_only=True)
class NetworkLearner(_FormulationLearner):
    def rows(self, data: TrainingSet) -> TrainingSet:
        """Tg helps to predict only the mechanical properties."""
        return super().rows(data if data.property in _MECHANICAL else replace(data, related={}))

    def fit(self, data: TrainingSet) -> Model:
        from kb.compute.learn.epoxy.training import require_enough

        require_enough(data.labels)  # before an import of two seconds, as every run gets here
        from kb.compute.learn.epoxy.default import fit

        return fit(data)

    def load(self, state: ModelState) -> Model:
        from kb.compute.learn.epoxy.default import DefaultModel

        return DefaultModel(state)


@dataclass(frozen=True, kw_only=True)
class _PaperLearner(_FormulationLearner):
    cost: Cost = "expensive"
    encoding: Literal["descriptors", "labels"] = "descriptors"

    def load(self, state: ModelState) -> Model:
        from kb.compute.learn.epoxy.paper import PaperModel

        return PaperModel(state)


@dataclass(frozen=True, kw_only=True)
class TeacherLearner(_PaperLearner):
    def fit(self, data: TrainingSet) -> Model:
        from kb.compute.learn.epoxy.paper import fit_teacher

        return fit_teacher(data, self.encoding)


@dataclass(frozen=True, kw_only=True)
class StudentLearner(_PaperLearner):
    most_epochs: int = 5000

    def fit(self, data: TrainingSet) -> Model:
        if not find_spec("torch"):
            raise KbError(
                f"{self.name} needs torch. Install the extra 'neural' in kb's folder: "
                "pip install '.[neural]'"
            )
        from kb.compute.learn.epoxy.paper import fit_student

        return fit_student(data, self.encoding, self.most_epochs)


@dataclass(frozen=True, kw_only=True)
class ComparisonLearner(_PaperLearner):
    model: str

    def fit(self, data: TrainingSet) -> Model:
        from kb.compute.learn.epoxy.paper import fit_comparison

        return fit_comparison(data, self.model)


def _ranked(rank: int) -> dict[str, Any]:
    return {"ranks": dict.fromkeys(_PROPERTIES, rank), "any_property_rank": rank}


METHODS = (
    NetworkLearner(
        name="epoxy-network",
        description="Gaussian processes on the cured network's descriptors and fragments.",
        related=("tg",),
        **_ranked(100),
    ),
    TeacherLearner(
        name="epoxy-teacher",
        description="The distillation paper's teacher: a Gaussian process with a kernel search.",
        **_ranked(200),
    ),
    StudentLearner(
        name="epoxy-student",
        description="The distillation paper's student, on all properties at once (needs torch).",
        related=_PROPERTIES,
        **_ranked(210),
    ),
    StudentLearner(
        name="epoxy-student-single",
        description="The distillation paper's student, on one property alone (needs torch).",
        **_ranked(220),
    ),
    TeacherLearner(
        name="epoxy-teacher-labels",
        description="The distillation paper's teacher, with molecules as labels.",
        encoding="labels",
        **_ranked(320),
    ),
    StudentLearner(
        name="epoxy-student-labels",
        description="The distillation paper's student, with molecules as labels (needs torch).",
        encoding="labels",
        related=_PROPERTIES,
        **_ranked(330),
    ),
    *(
        ComparisonLearner(
            name=f"epoxy-{model}",
            description=f"A comparison model of the distillation paper: {description}.",
            model=model,
            **_ranked(rank),
        )
        for rank, (model, description) in enumerate(_COMPARISONS.items(), 250)
    ),
)
