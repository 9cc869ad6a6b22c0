import csv

import pytest
from layers import EAST, NORTH, legend, make_layer, values
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelChildParameterSource,
)


@pytest.fixture
def photographed(data):
    """Twelve cells of twelve trees. In the western half, all show the same photo."""
    with (data / "tree-photos/labels.csv").open(encoding="utf-8") as file:
        names = list({row["genus"]: row["file"] for row in csv.DictReader(file)}.values())
    found = {path.name: str(path) for path in (data / "tree-photos").rglob("*.jpg")}
    trees = [(x, y, n) for x in range(4) for y in range(3) for n in range(12)]
    places = [(EAST + 500 * x + 30 * n + 20, NORTH + 500 * y + 250) for x, y, n in trees]
    return make_layer(places, photo=[found[names[n * (x >= 2)]] for x, _, n in trees])


def test_photos_to_clusters(run, photographed):
    result = run("photostoclusters", INPUT=photographed, ENCODER="dinov2")
    assert values(result["diversity"], "trees") == [12] * 12
    assert sum(local > 0 for local in values(result["clusters"], "local_i")) == 12
    assert any("Cluster of high diversity" in label for label in legend(result["clusters"]))


def test_photos_of_separate_sites_need_no_clusters(run, rendered):
    """With its defaults, on rendered pictures at three sites."""
    photos = [str(path) for path in sorted(rendered.photos.glob("*.jpg"))[:3]]
    places = [(EAST + 2000 * (n % 3) + n, NORTH + 9) for n in range(36)]
    result = run("photostoclusters", INPUT=make_layer(places, photo=photos * 12))
    assert values(result["diversity"], "trees") == [12] * 3
    assert max(values(result["diversity"], "shannon")) < 0.1  # each site repeats one picture
    assert values(result["clusters"], "cluster") == ["Undefined"] * 3


def test_drive_to_everything_maps_clusters_when_it_can(run, photographed):
    """The model's own condition, with the counting step's trees swapped for many."""
    registry = QgsApplication.processingRegistry()
    model = registry.createAlgorithmById("streettrees:drivetoeverything")
    for step in ("count", "rank", "planting", "report"):
        model.childAlgorithm(step).setActive(False)
    trees = QgsProcessingModelChildParameterSource.fromStaticValue(photographed)
    model.childAlgorithm("diversity").addParameterSources("INPUT", [trees])
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    result = model.processAlgorithm({"ENCODER": "dinov2", "clusters": "memory:"}, context, feedback)
    assert context.getMapLayer(result["clusters"]).featureCount() == 12
