"""The settings of the paper's diversity method, as parameters."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ...core.diversity.settings import LIMITS, LOCATIONS, Settings, read_settings
from ...core.errors import UserError
from ...core.pretrained import hub
from .. import parameters as p
from ..job import Job
from ..plugin_info import tr

TEXTS = {
    "outlier_frac": (
        tr("Outlier fraction"),
        tr("The share of each cluster that is eliminated in each iteration."),
    ),
    "min_cluster_size": (
        tr("Smallest cluster"),
        tr("The fewest trees that HDBSCAN takes for a planting row."),
    ),
    "min_samples": (
        tr("Neighbours of a core tree"),
        tr("HDBSCAN's min_samples: with more, it leaves more trees out of the rows."),
    ),
    "sim_thresh_merge": (
        tr("Similarity to merge"),
        tr("Clusters whose centroids have a greater cosine similarity are merged."),
    ),
    "sim_thresh_outliers": (
        tr("Similarity to group"),
        tr("Outliers that are all more similar than this form a new cluster."),
    ),
    "sim_thresh_reassign": (
        tr("Similarity to reassign"),
        tr("An outlier joins the closest cluster if it is more similar than this."),
    ),
    "n_iter": (tr("Iterations"), tr("How often the four steps are run.")),
    "eliminate": (tr("Eliminate outliers"), tr("Takes the least similar trees out of clusters.")),
    "merge": (tr("Merge clusters"), tr("Joins clusters that look alike.")),
    "group": (tr("Group outliers"), tr("Makes new clusters of outliers that look alike.")),
    "reassign": (tr("Reassign outliers"), tr("Gives the other outliers to the closest cluster.")),
}


def location_parameter(**options: Any) -> Any:
    return p.choice(
        "LOCATION",
        tr("Planting rows from (paper)"),
        LOCATIONS,
        help=tr("TaxaBind's location embeddings as in the paper, or metres, which need no model."),
        **options,
    )


def setting_parameters() -> list[Any]:
    """SETTINGS, LOCATION, and each of the other `Settings` in capitals."""
    parameters = [
        p.file(
            "SETTINGS",
            tr("Tuned settings (paper)"),
            "JSON files (*.json)",
            help=tr("The file from “Tune diversity”. What it names replaces the settings below."),
            optional=True,
            advanced=True,
        ),
        location_parameter(advanced=True),
    ]
    for name, (label, explanation) in TEXTS.items():
        default = getattr(Settings, name)
        kinds: dict[type, Any] = {bool: p.switch, int: p.integer, float: p.number}
        described = (name.upper(), tr("{0} (paper)").format(label), default, *LIMITS.get(name, ()))
        parameters.append(kinds[type(default)](*described, help=explanation, advanced=True))
    return parameters


def chosen_settings(job: Job) -> Settings:
    values = {name: job[name.upper()] for name in asdict(Settings())}
    if job["SETTINGS"]:
        values |= read_settings(job["SETTINGS"])
    for name, value in values.items():
        job.record(name.upper(), value)
    require_location(values["location"])
    return Settings(**values)


def require_location(location: str) -> None:
    """A missing model is reported before any photo is embedded."""
    if location == "taxabind" and not hub.is_present("taxabind"):
        raise UserError(
            tr(
                "TaxaBind's location encoder is not installed. Add it with the Set up tool, or set "
                "“Planting rows from” (LOCATION) to metres."
            )
        )
