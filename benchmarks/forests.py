"""Test forests: real inventories whose trees are given embeddings of a known class.

The positions and genera are real. The pairing with pictures is simulated.
"""

from __future__ import annotations

import csv
import gzip
from dataclasses import dataclass
from functools import cache

import numpy as np

from .harness import DATA

CITIES = {
    "cambridge": "cambridge.csv",
    "san-francisco": "san-francisco.csv.gz",
    "vancouver": "vancouver.csv.gz",
}
BARKS = ("bark-dinov2", "bark-degraded-resnet18")
CELL_SIZE = 500.0
METRES_PER_DEGREE = 111_195.0


@dataclass(frozen=True)
class Forest:
    xy: np.ndarray
    genus: np.ndarray  # 0 is the commonest

    def where(self, keep: np.ndarray) -> Forest:
        return Forest(self.xy[keep], self.genus[keep])

    def commonest(self, genera: int) -> Forest:
        return self.where(self.genus < genera)

    def district(self, trees: int, rng: np.random.Generator) -> Forest:
        """The trees nearest to a random one."""
        distance = np.hypot(*(self.xy - rng.choice(self.xy)).T)
        return self.where(np.argsort(distance)[:trees])

    def shuffled(self, rng: np.random.Generator) -> Forest:
        return Forest(self.xy, rng.permutation(self.genus))

    def dominated(self, share: float, rng: np.random.Generator) -> Forest:
        """With about `share` of its runs of one genus replanted with the commonest."""
        run = np.cumsum(np.diff(self.genus, prepend=self.genus[0]) != 0)
        return Forest(self.xy, np.where(rng.random(len(run))[run] < share, 0, self.genus))

    def lonlat(self) -> np.ndarray:
        stretch = np.cos(np.radians(np.median(self.xy[:, 1]) / METRES_PER_DEGREE))
        return self.xy / METRES_PER_DEGREE / [stretch, 1]

    def cells(self) -> np.ndarray:
        return np.unique(self.xy // CELL_SIZE @ [1, 1e6], return_inverse=True)[1]


@cache
def inventory(city: str) -> Forest:
    path = DATA / "inventories" / CITIES[city]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    degrees = np.array([(row["lon"], row["lat"]) for row in rows], float)
    xy = degrees * METRES_PER_DEGREE * [np.cos(np.radians(np.median(degrees[:, 1]))), 1]
    _, genus, counts = np.unique(
        [r["genus"] for r in rows], return_inverse=True, return_counts=True
    )
    return Forest(xy, np.argsort(np.argsort(-counts, kind="stable"))[genus])


def planted(trees: int, genera: int, rng: np.random.Generator) -> Forest:
    """Streets 100 m apart with a tree every 10 m, in runs of one genus. Rarer genera by rank."""
    per_street = int((10 * trees) ** 0.5)
    street, place = np.divmod(np.arange(trees), per_street)
    xy = np.column_stack([10 * place, 100 * street]) + 5 + rng.uniform(-2, 2, (trees, 2))
    shares = 1 / np.arange(2, genera + 2)
    runs = np.cumsum(rng.random(trees) < 0.3)
    return Forest(xy, rng.choice(genera, trees + 1, p=shares / shares.sum())[runs])


@cache
def bark(name: str, part: str) -> np.ndarray:
    """(class, photo, value). The parts "tune" and "test" share no photo; "all" is both."""
    with np.load(DATA / "embeddings" / f"{name}.npz") as file:
        vectors = file["embeddings"][np.argsort(file["labels"], kind="stable")]
    photos = vectors.astype(np.float32).reshape(50, 70, -1)
    return {"tune": photos[:, ::2], "test": photos[:, 1::2], "all": photos}[part]


def drawn(
    forest: Forest, photos: np.ndarray, rng: np.random.Generator, blur: float = 0.0
) -> np.ndarray:
    """A noisy photo of its genus's class for each tree, with no repeats in a cell while they last.

    `blur` adds that share of the variation within classes again, afresh for each tree, so that
    two draws of one photo are no longer near-duplicates.
    """
    classes, count, size = photos.shape
    group = forest.cells() * classes + forest.genus
    order = np.lexsort((rng.random(len(group)), group))
    _, first, run = np.unique(group[order], return_index=True, return_inverse=True)
    decks = rng.random((len(first), count)).argsort(axis=1)
    photo = decks[run, (np.arange(len(group)) - first[run]) % count][np.argsort(order)]
    vectors = photos[rng.permutation(classes)[forest.genus], photo]
    spread = np.sqrt(photos.var(axis=(0, 1)).mean())
    vectors += 0.2 * spread * rng.standard_normal(vectors.shape, np.float32)
    if blur:
        within = (photos - photos.mean(axis=1, keepdims=True)).reshape(-1, size)
        shape = np.linalg.qr(within, mode="r") * np.float32(np.sqrt(blur / len(within)))
        vectors += rng.standard_normal(vectors.shape, np.float32) @ shape
    return vectors


def simulated(
    forest: Forest,
    rng: np.random.Generator,
    signal: float,
    size: int = 256,
    decay: float = 0.5,
    scene: float = 0.0,
) -> np.ndarray:
    """A new vector for every tree, with `signal` of its variance due to its genus.

    Genera come in families and have three looks each. The noise has a spectrum that falls off as
    `rank ** -decay`, and `scene` of the variance is shared by the trees of a 150 m block.
    """

    def normal(rows: int, decay: float) -> np.ndarray:
        scale = np.arange(1, size + 1) ** -decay
        axes = np.linalg.qr(rng.standard_normal((size, size)))[0]
        shape = (scale[:, None] / np.linalg.norm(scale) * axes).astype(np.float32)
        return rng.standard_normal((rows, size), np.float32) @ shape

    genera, trees = forest.genus.max() + 1, len(forest.genus)
    means = 0.5 * normal(12, 0.3)[rng.integers(12, size=genera)] + 0.87 * normal(genera, 0.3)
    looks = 0.45 * normal(3 * genera, 0.3)[3 * forest.genus + rng.integers(3, size=trees)]
    block = np.unique(forest.xy // 150 @ [1, 1e6], return_inverse=True)[1]
    vectors = signal**0.5 * (means[forest.genus] + looks)
    vectors += scene**0.5 * normal(block.max() + 1, 1.0)[block]
    vectors += (1 - signal - scene) ** 0.5 * normal(trees, decay)
    return vectors + normal(1, 0)
