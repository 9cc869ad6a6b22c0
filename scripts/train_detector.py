"""Train what ships: `python -m scripts.train_detector trunks|edges|obstacles [OUTPUT]`.

Run it with the vision runtime's Python. On one core the edges take over half an hour, and the
others up to a quarter; the trunks need 8 GB. It downloads DINOv2-small, MobileNetV4 and SAM 2.1
if they are missing.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from benchmarks.harness import DATA
from benchmarks.unmeasurable import labelled_trunks
from streettrees.detection.backbone import pretrained
from streettrees.detection.detector import BUILT_IN
from streettrees.detection.onnx_export import write_network
from streettrees.detection.training.examples import Example, read_examples
from streettrees.embedding.downloads import download
from streettrees.storage import cache
from streettrees.survey.diameters import edges, obstacles

from .training import detector, edge_network, obstacle_network
from .training.edge_samples import EdgeSamples
from .training.obstacle_samples import ObstacleSamples
from .training.outlines import Outline, read_outlines

MOBILENET = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
MOBILENET_REVISION = "331fb803779522b685cf942e15f914fb6741c1eb"  # pragma: allowlist secret
THRESHOLD = 0.6  # on held-out pictures, F1 is flat from 0.5 to this
EDGE_STEPS, OBSTACLE_SAMPLES = 14_000, 40_000
TAPED_SOURCE = "dekut"  # of the taped trunks that test the edges, so they are not trained on it


def labelled(wanted: Callable[[Path], bool]) -> tuple[list[Example], list[dict[int, Outline]]]:
    """Some of the training pictures, and the outlines of their trunks."""
    examples = read_examples(DATA / "trunks")
    outlines = dict(zip(examples, read_outlines(examples, cache("training") / "outlines.json")))
    paths = list(filter(wanted, examples))
    return [examples[path] for path in paths], [outlines[path] for path in paths]


def train_trunks(output: Path, wanted: Callable[[Path], bool] = Path.exists) -> None:
    backbone = pretrained(download("dinov2"))
    mobilenet = load_file(
        hf_hub_download(MOBILENET, "model.safetensors", revision=MOBILENET_REVISION)
    )
    network = detector.train(*labelled(wanted), backbone, mobilenet, detector.Recipe())
    write_network(output, network, THRESHOLD)


def train_edges(output: Path) -> None:
    samples = EdgeSamples(*labelled(lambda path: not path.name.startswith(TAPED_SOURCE)))
    edge_network.write(output, edge_network.train(samples, EDGE_STEPS))


def train_obstacles(output: Path) -> None:
    tests = {trunk.picture for trunk in labelled_trunks()}
    samples = ObstacleSamples(
        *labelled(lambda path: path not in tests and not path.name.startswith(TAPED_SOURCE))
    )
    backbone = pretrained(download("dinov2"))
    obstacle_network.write(output, obstacle_network.train(samples, backbone, OBSTACLE_SAMPLES))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=["trunks", "edges", "obstacles"])
    parser.add_argument("output", type=Path, nargs="?", help="by default, the file that ships")
    arguments = parser.parse_args()
    if arguments.network == "trunks":
        train_trunks(arguments.output or BUILT_IN)
    elif arguments.network == "edges":
        train_edges(arguments.output or edges.NETWORK)
    else:
        train_obstacles(arguments.output or obstacles.NETWORK)
