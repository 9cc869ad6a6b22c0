"""Any layer of trees, read as an inventory: the one place where tools get their trees."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import Qgis, QgsProcessingParameterCrs

from ...core.inventory import fields, sizes
from ...core.inventory.area import Area
from ...core.inventory.names.taxa import Identified, Taxa, whole_name
from ...core.inventory.reading import LIVING
from ...core.inventory.status import reasons
from .. import parameters as p
from ..job import Job
from ..layers.read import Features
from ..plugin_info import tr
from .inventory_table import InventoryTable

COUNTS = {
    reasons.VACANT: ("VACANT_COUNT", tr("Vacant sites")),
    reasons.UNSUITABLE: ("UNSUITABLE_COUNT", tr("Unsuitable sites")),
    reasons.STUMP: ("STUMP_COUNT", tr("Stumps")),
    reasons.REMOVED: ("REMOVED_COUNT", tr("Removed trees")),
    reasons.DEAD: ("DEAD_COUNT", tr("Dead trees")),
    reasons.NOT_TREE: ("NOT_TREE_COUNT", tr("Rows that are not trees")),
    reasons.UNPLACED: ("UNPLACED_COUNT", tr("Rows without a position")),
}
AUTOMATIC = "automatic"


def inventory_parameters(
    of: str = "INPUT", prefix: str = "", names: bool = False, sizes: bool = False
) -> list[Any]:
    """The optional parameters that overrule the reading of the layer parameter `of`."""
    whose = f" ({prefix.strip('_').lower()})" if prefix else ""

    def field(name: str, label: str, help: str, advanced: bool = True) -> Any:
        return p.field(
            prefix + name, label + whose, of, help=help, optional=True, advanced=advanced
        )

    def text(name: str, label: str, help: str) -> Any:
        return p.text(prefix + name, label + whose, help=help, optional=True, advanced=True)

    found = tr("By default it is found.")
    crs = QgsProcessingParameterCrs(f"{prefix}CRS", tr("CRS of the trees") + whose, optional=True)
    crs.setHelp(tr("For a table whose coordinates are not degrees, or a layer without a CRS."))
    crs.setFlags(crs.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return [
        *(
            [
                field("TAXON_FIELD", tr("Genus or species"), found, advanced=False),
                field(
                    "SPECIES_FIELD",
                    tr("Species, if in a field of its own"),
                    tr("Either rubrum or Acer rubrum."),
                ),
                field("FAMILY_FIELD", tr("Family"), tr("By default that of the genus.")),
            ]
            if names
            else []
        ),
        *([field("DBH_FIELD", tr("Trunk diameter or girth"), found)] if sizes else []),
        *([_unit_parameter(prefix, whose)] if sizes else []),
        field("STATUS_FIELD", tr("Status"), tr("Such as dead, stump or vacant.") + " " + found),
        text(
            "KEEP",
            tr("Count as living trees"),
            tr("Names or statuses, with commas between them. * counts every row."),
        ),
        text(
            "LEAVE_OUT",
            tr("Leave out"),
            tr("More names or statuses that are no living trees, with commas between them."),
        ),
        crs,
    ]


def _unit_parameter(prefix: str, whose: str) -> Any:
    text = tr("Needed only where neither the field's name nor its values tell.")
    units = [AUTOMATIC, *sizes.UNITS]
    return p.choice(f"{prefix}DBH_UNIT", tr("Unit of trunk sizes") + whose, units, help=text)


def inventory_outputs(prefix: str = "") -> list[Any]:
    """The numbers of rows left out, by reason."""
    whose = f" ({prefix.strip('_').lower()})" if prefix else ""
    return [p.number_output(prefix + name, label + whose) for name, label in COUNTS.values()]


def read_inventory(
    job: Job,
    name: str = "INPUT",
    prefix: str = "",
    layer: Features | None = None,
    quiet: bool = False,
) -> Inventory:
    """The layer parameter `name`, or else `layer`. It needs none of `inventory_parameters`."""
    source = InventoryTable(job, layer or job[name], prefix, quiet)
    feature, xy = source.points
    state = source.reading.state[feature]
    state[np.isnan(xy[:, 0])] = reasons.REASONS.index(reasons.UNPLACED)
    inventory = Inventory(source, feature, xy, state)
    job.record(f"{prefix}COUNTED", inventory.summary())
    if not inventory.living.all():
        source.progress.info(inventory.summary())
    source.warn_of_doubts()
    return inventory


class Inventory:
    """One row for each point: a multipoint is several trees, and a feature without any has NaN."""

    def __init__(
        self, source: InventoryTable, feature: np.ndarray, xy: np.ndarray, state: np.ndarray
    ):
        self._source, self._state = source, state
        self.layer = source.layer
        self.feature = feature  # each row's row in `layer`
        self.xy = xy  # in ground metres

    def __len__(self) -> int:
        return len(self.feature)

    def __bool__(self) -> bool:
        return True

    def take(self, rows: np.ndarray) -> Inventory:
        return Inventory(self._source, self.feature[rows], self.xy[rows], self._state[rows])

    @property
    def living(self) -> np.ndarray:
        return self._state == LIVING

    @cached_property
    def reason(self) -> np.ndarray:
        """Why each row is no living tree, as one of `reasons.REASONS`, or None."""
        return np.array([*reasons.REASONS, None], object)[self._state]

    @property
    def trees(self) -> Inventory:
        """The living trees that have a position."""
        return self._fewer or self  # to cache itself would keep its file open after the run

    @cached_property
    def _fewer(self) -> Inventory | None:
        return None if self.living.all() else self.take(self.living)

    @cached_property
    def vacant(self) -> Inventory:
        """The sites where a tree could be planted."""
        return self.take(self._state == reasons.REASONS.index(reasons.VACANT))

    def counts(self, prefix: str = "") -> dict[str, int]:
        """The values of `inventory_outputs`."""
        counts = {reason: int(np.sum(self._state == n)) for n, reason in enumerate(reasons.REASONS)}
        return {prefix + name: counts[reason] for reason, (name, _) in COUNTS.items()}

    def summary(self) -> str:
        """Which rows count, in a sentence or two."""
        counts, deciding = self.counts(), self._source.reading.deciding_fields
        text = tr("“{0}” has {1:,} living trees.").format(self.layer.name, self.living.sum())
        left_out = [f"{label.lower()}: {counts[n]:,}" for n, label in COUNTS.values() if counts[n]]
        if left_out:
            by = tr(", going by {0}").format(", ".join(f"“{f}”" for f in deciding))
            text += " " + tr("Left out{0}: {1}.").format(
                by if deciding else "", "; ".join(left_out)
            )
        return text

    @property
    def name_field(self) -> str | None:
        return self._source.reading.names.field

    @property
    def status_field(self) -> str | None:
        return self._source.reading.status_field

    @cached_property
    def spellings(self) -> Taxa:
        return self._source.reading.names.spellings.take(self.feature)

    @property
    def names(self) -> np.ndarray:
        """Each row's name as it was typed, or ""."""
        return self.spellings.labels()

    @cached_property
    def identified(self) -> Identified:
        return self._source.identified.take(self.feature)

    @property
    def species(self) -> Taxa:
        return self.identified.species

    @property
    def genus(self) -> Taxa:
        return self.identified.genus

    @cached_property
    def family(self) -> Taxa:
        if field := self._source.setting("FAMILY_FIELD"):
            return self.layer.coded(field).renamed(whole_name).take(self.feature)
        return self.identified.family

    @property
    def dbh_field(self) -> str | None:
        return self._source.dbh_field

    @property
    def dbh_unit(self) -> str | None:
        """One of `sizes.UNITS`. Raises `sizes.UnknownUnit` if the user must say."""
        return self._source.dbh_unit

    @cached_property
    def dbh_cm(self) -> np.ndarray:
        """Trunk diameters, or NaN. Raises `sizes.UnknownUnit` if the user must give their unit."""
        return self._source.dbh_cm[self.feature]

    @cached_property
    def id_field(self) -> str | None:
        return fields.id_field(self._source)

    @property
    def ids(self) -> np.ndarray:
        """Each row's id as text: that in `id_field`, or else its feature's."""
        ids = self.layer.coded(self.id_field).labels() if self.id_field else self.layer.ids
        return ids.astype(str).astype(object)[self.feature]

    @property
    def park_field(self) -> str | None:
        return self._source.reading.park[0]

    @property
    def in_park(self) -> np.ndarray:
        """Which rows the inventory puts in parks or other grounds, if it tells them apart."""
        return self._source.reading.park[1][self.feature]

    @cached_property
    def area(self) -> Area:
        """The area that the whole inventory covers."""
        return Area.of(self._source.points[1])
