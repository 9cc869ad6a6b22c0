"""The chapters on diversity and its clusters."""

from __future__ import annotations

from collections import Counter

import numpy as np

from .. import schema
from ..diversity.santamour import LIMITS
from .finding import Finding, Result, counted, in_words, listing, percent, plain_genus

TITLE = "Variety of trees"
UNCONFIRMED = (
    "rest on photos of a kind for which the method has no known scale. They are hatched, and no "
    "finding is drawn from them."
)


def diversity(cells: Result) -> Finding:
    evidence = cells.texts(schema.EVIDENCE)
    shannon = np.where(evidence == schema.UNCONFIRMED, np.nan, cells.numbers("shannon_std"))
    doubts, actions = "", {}
    if unconfirmed := np.count_nonzero(evidence == schema.UNCONFIRMED):
        doubts += f" Unconfirmed: the values of {counted(unconfirmed, 'area')} {UNCONFIRMED}"
    if unknown := np.count_nonzero(evidence == schema.INSUFFICIENT):
        doubts += f" In {counted(unknown, 'area')} the photos cannot tell the kinds apart."
    if doubts:
        actions["name"] = "Have some of the photographed trees named, to confirm their diversity."
    rated = np.count_nonzero(~np.isnan(shannon))
    if not rated:
        summary = (
            doubts.strip() or "No area has enough named trees for its diversity to be measured."
        )
        return Finding(TITLE, summary, points={"Variety": summary}, actions=actions)

    low, middle, high = np.nanquantile(shannon, [0, 0.5, 1])
    spread = (
        f"In the {counted(rated, 'area')} with enough trees it runs from {low:.2f} to {high:.2f}, "
        f"and is typically {middle:.2f}."
    )
    summary = (
        "Where many kinds of tree grow, one pest or disease can do less harm. Diversity here is "
        "Shannon’s index of any ten trees, so that areas with few and many trees compare fairly: "
        f"0 if all are alike, and 2.3 if all differ. {spread}"
    )
    from_photos = (evidence != "").any() or {"METHOD", "ENCODER"} & set(cells.settings)
    if from_photos:
        summary += " The kinds were estimated from photographs, not identified by a botanist."
    dominant, share = cells.texts("dominant"), cells.numbers("dominant_share")
    columns = {"Area": cells.places, "Trees": cells.numbers("trees"), "Diversity": shannon.round(2)}
    lower, upper = cells.numbers("shannon_std_low"), cells.numbers("shannon_std_high")
    if not np.isnan(lower).all():
        columns["Likely range (95%)"] = np.array(
            [f"{a:.1f} to {b:.1f}" for a, b in zip(lower, upper)]
        )
    point = f"Diversity is 0 where all trees are alike and 2.3 where all differ. {spread}{doubts}"
    if not from_photos:
        named = (f"{plain_genus(name)} {percent(part)}" for name, part in zip(dominant, share))
        columns["Commonest"] = np.array(list(named), object)
        over = Counter(dominant[(share > LIMITS["genus"] / 100) & ~np.isnan(shannon)])
        if over and cells.settings.get("RANK", "genus") == "genus":
            leading = (f"{plain_genus(name)} in {count:,}" for name, count in over.most_common())
            point = (
                f"One genus has over 20% of the trees in {sum(over.values()):,} of "
                f"{counted(rated, 'area')}: {in_words(leading, 3)}."
            )
    details = listing(
        "The least varied areas",
        "These would gain most from planting other kinds.",
        columns,
        np.argsort(shannon)[: (rated + 1) // 2],
    )
    headlines: dict[str, object] = {"typical diversity, from 0 to 2.3": middle}
    return Finding(TITLE, summary + doubts, details, headlines, {"Variety": point}, actions)


def clusters(areas: Result, subject: str) -> Finding:
    cluster, doubted = areas.texts("cluster"), areas.texts(schema.EVIDENCE) == schema.UNCONFIRMED
    high, low = (np.count_nonzero(cluster[~doubted] == kind) for kind in ("High-High", "Low-Low"))
    summary = (
        f"Of {counted(np.count_nonzero(~doubted), 'place')}, {high:,} lie in clusters where "
        f"{subject} is higher than chance would explain, and {low:,} where it is lower."
    ) * (not doubted.all())
    if doubted.any():
        summary += f" Unconfirmed: the values of {counted(doubted.sum(), 'place')} {UNCONFIRMED}"
    elif {"MORANS_I", "P_VALUE"} <= set(areas.settings):
        i, p = (float(areas.settings[name]) for name in ("MORANS_I", "P_VALUE"))
        summary += (
            f" Overall, Moran’s I is {i:.2f} (p = {p:.2g}): 0 is no pattern, 1 the strongest."
        )
    return Finding(f"Clusters of {subject}", summary.strip())
