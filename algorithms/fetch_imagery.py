"""An area to the open street imagery in it, and to a folder of geotagged pictures."""

from __future__ import annotations

from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import UserError
from ..core.geometry.shapes import Shapes
from ..processing_provider import parameters as p
from ..processing_provider.job import Job
from ..processing_provider.layers.write import Column
from ..processing_provider.plugin_info import tr
from ..processing_provider.styles import coverage
from ..processing_provider.tool import Group, Tool

if TYPE_CHECKING:
    from ..core.open_imagery.search import Catalogue
    from ..core.open_imagery.selection import Roadsides, Run

ALONG_STREET_M = 20  # a picture this near a street's centre line is of that street


class FetchImagery(Tool):
    ID = "fetchimagery"
    TITLE = tr("Fetch open street imagery")
    GROUP = Group.COUNT
    PAGE = "open-imagery"
    TAGS = tr("panoramax,mapillary,download,street view,panorama,photo,coverage,open")
    HELP = tr("""
        Shows which streets of an area have open imagery, and downloads what is needed to count
        their trees.

        Run it first without a folder: the coverage lines show the date, camera and licence of each
        sequence, and the results give the size of the download. With a folder it fetches the
        fewest pictures that show each roadside once, preferring recent, leaf-on panoramas. They
        are ordinary geotagged files for “Count trees”. A stopped download resumes.

        This tool sends the area and the dates to the service. Panoramax needs no account.
        Mapillary needs your own token; read its terms (https://www.mapillary.com/terms) first.
    """)

    def declare(self) -> list[Any]:
        return [
            p.extent(
                "AREA",
                tr("Area"),
                help=tr("Up to 2,500 km². A script may give a layer of polygons to keep within."),
            ),
            p.choice("SOURCE", tr("Source"), ["panoramax", "mapillary"]),
            p.day("START_DATE", tr("Taken on or after"), optional=True),
            p.day("END_DATE", tr("Taken on or before"), optional=True),
            p.layer(
                "STREETS",
                tr("Street centre lines"),
                p.LINES,
                help=tr("Gives the share that is covered, and keeps to pictures along them."),
                optional=True,
            ),
            p.authentication(
                "AUTHENTICATION",
                tr("Mapillary token"),
                help=tr("A stored configuration, with your client token as its password."),
            ),
            p.text(
                "ADDRESS",
                tr("Address of a Panoramax instance"),
                help=tr("By default the federated catalogue, which lists all public instances."),
                optional=True,
                advanced=True,
                private=True,
            ),
            p.switch(
                "REDUCED",
                tr("Take panoramas at 2,048 pixels"),
                False,
                help=tr("An eighth of the size, but thin trunks are lost, and diameters."),
                advanced=True,
            ),
            p.layer_output("COVERAGE", tr("Imagery coverage"), p.LINES),
            p.folder_output(
                "FOLDER",
                tr("Download into"),
                help=tr("At most 100,000 pictures at once. If skipped, nothing is downloaded."),
                on_request=True,
            ),
            p.number_output("FOUND_COUNT", tr("Pictures found")),
            p.number_output("PICTURE_COUNT", tr("Pictures needed")),
            p.number_output("DOWNLOAD_MB", tr("Their estimated size (MB)")),
            p.number_output("COVERED_SHARE", tr("Share of the streets' roadsides covered")),
            p.number_output("FAILED_COUNT", tr("Pictures that could not be fetched")),
        ]

    def work(self, job: Job) -> dict[str, Any]:
        from ..core.open_imagery.download import download
        from ..core.open_imagery.picture import Box
        from ..core.open_imagery.search import Dates, search
        from ..core.open_imagery.selection import choose, split_into_runs

        area, folder = job["AREA"], job.destination("FOLDER")
        looking = job.progress.part(0, 0.1 if folder else 1)
        catalogue, dates = _catalogue(job), Dates(job["START_DATE"], job["END_DATE"])
        found = search(catalogue, Box(*area.bounds), dates, looking.part(0, 0.9))
        xy = area.project(np.reshape([(picture.lon, picture.lat) for picture in found], (-1, 2)))
        is_wanted = area.contains(xy) & _along_streets(job, xy)
        runs = split_into_runs(list(compress(found, is_wanted)), xy[is_wanted])
        chosen, roadsides = choose(runs, looking.part(0.9, 1))
        needed = [run.pictures[row] for run, rows in zip(runs, chosen) for row in rows]

        megabytes = sum(picture.expected_bytes(job["REDUCED"]) for picture in needed) / 1e6
        share = _covered_share(job, roadsides)
        text = tr("Pictures found: {0:,}. Needed: {1:,}, of about {2:,.0f} MB.")
        job.progress.info(text.format(is_wanted.sum(), len(needed), megabytes))
        if share is not None:
            job.progress.info(tr("They cover {0:.0%} of the streets' roadsides.").format(share))
        if folder and not needed:
            raise UserError(
                tr("There is no usable imagery here. Try the other source, or wider dates.")
            )
        fetching = job.progress.part(0.1, 1)
        failed = download(needed, folder, catalogue.web, job["REDUCED"], fetching) if folder else {}
        for reason, count in failed.items():
            job.progress.warn(tr("Pictures left out as {0}: {1:,}.").format(reason, count))
        _write_coverage(job, runs, chosen)
        return {
            "FOUND_COUNT": int(is_wanted.sum()),
            "PICTURE_COUNT": len(needed),
            "DOWNLOAD_MB": round(megabytes, 1),
            "COVERED_SHARE": share,
            "FAILED_COUNT": sum(failed.values()),
        }


def _catalogue(job: Job) -> Catalogue:
    from ..core.open_imagery import mapillary, panoramax
    from ..core.open_imagery.web import Web
    from ..processing_provider import network

    cancel_point = job.progress.part(0, 0)
    send = partial(network.send, progress=cancel_point)
    if job["SOURCE"] == "panoramax":
        home = panoramax.api_address(job["ADDRESS"])
        return panoramax.Panoramax(Web(send, home, {}, cancel_point))
    if job["ADDRESS"]:
        raise UserError(tr("The address is for Panoramax. Leave it empty for Mapillary."))
    header = mapillary.authorization(network.stored_secrets(job["AUTHENTICATION"]))
    job.progress.info(tr("Mapillary's terms apply: {0}").format(mapillary.TERMS))
    return mapillary.Mapillary(Web(send, mapillary.API, header, cancel_point))


def _along_streets(job: Job, xy: np.ndarray) -> np.ndarray:
    from ..core.geometry.linear_referencing import Lines

    if job["STREETS"] is None:
        return np.ones(len(xy), bool)
    beside = Lines(job["STREETS"].shapes).locate(xy, ALONG_STREET_M).point
    return np.isin(np.arange(len(xy)), beside)


def _covered_share(job: Job, roadsides: Roadsides) -> float | None:
    from ..core.open_imagery.selection import stations_of

    if job["STREETS"] is None:
        return None
    xy, course, metres = stations_of(job["STREETS"].shapes)
    inside = job["AREA"].contains(xy)
    if not inside.any():
        raise UserError(tr("None of the streets lies in the area. Check their CRS."))
    seen = roadsides.share_of(xy[inside], course[inside])
    return round(float(np.average(seen, weights=metres[inside])), 3)


def _write_coverage(job: Job, runs: list[Run], chosen: list[np.ndarray]) -> None:
    def texts(name: str, alias: str, values: Any) -> Column:
        return Column(name, alias, np.array(list(values), object))

    first = [run.pictures[0] for run in runs]
    columns = [
        texts("date", tr("Date"), (picture.moment.date().isoformat() for picture in first)),
        texts("camera", tr("Camera"), (run.camera for run in runs)),
        texts("licence", tr("Licence"), (picture.licence for picture in first)),
        texts("credit", tr("Credit"), (picture.credit for picture in first)),
        texts("sequence", tr("Sequence"), (picture.sequence for picture in first)),
        Column("length_m", tr("Length (m)"), np.array([round(r.length_m, 1) for r in runs], float)),
        Column("pictures", tr("Pictures"), np.array([len(run.xy) for run in runs], int)),
        Column("needed", tr("Pictures needed"), np.array(list(map(len, chosen)), int)),
    ]
    lines = Shapes.of_parts(1, [run.xy for run in runs])
    job.write("COVERAGE", columns, lines, style=coverage.sequences)
