"""The default method: from embeddings and answers to the fields of the cells and the trees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import schema
from ..inventory.names.taxa import Taxa
from ..progress import SILENT, Progress
from .adaptive.pseudo_taxa import relative_appearances
from .appearances import Appearances, Scale
from .calibrated.pairs import PAIR_MODEL, PairModel, pair_indices
from .calibrated.scale import calibrated_appearances, scale_of
from .cells import Cells
from .indices import describe
from .mapping import intervals
from .naming.answers import Answers
from .naming.guesses import KERNEL, Guesses, Kernel, guess
from .vectors import canonical_places

_INDICES = ("richness", "shannon", "simpson", "shannon_std")
NEARLY_ONE_GENUS = 0.5  # a Shannon index that photos which are all alike do support
MOSTLY_BARE = 0.8  # the share of a cell's photos at which it is too bare, whatever its survey
SOME_NAMED = 0.1  # the share of known trees, in such a cell or in all, that gives it its indices
STRAYS = 0.02  # the prior for a genus that none of a group's named trees has
SETTLED = 0.25  # the mean uncertainty under which names, not a scale, carry a cell


@dataclass(frozen=True)
class Estimate:
    cells: dict[str, np.ndarray]  # fields by name
    trees: dict[str, np.ndarray]
    taxa: Taxa  # a known and a guessed genus are one taxon here
    guesses: Guesses


def appearances_of(
    vectors: np.ndarray,
    lonlat: np.ndarray,
    default_encoder: bool,
    from_street: bool = False,
    progress: Progress = SILENT,
) -> Appearances:
    """Group unit vectors on the encoder's scale, or where it has none by their own contrasts."""
    xy = canonical_places(lonlat)
    scale = scale_of(vectors, from_street) if default_encoder else Scale.RELATIVE
    if scale is Scale.RELATIVE:
        return relative_appearances(vectors, xy, progress)
    return calibrated_appearances(vectors, xy, scale, progress)


def estimate(
    appearances: Appearances,
    xy: np.ndarray,
    cells: Cells,
    answers: Answers,
    progress: Progress = SILENT,
    models: tuple[PairModel, Kernel] = (PAIR_MODEL, KERNEL),
) -> Estimate:
    """The diversity of cells of trees at `xy`, in metres. Quick enough to follow each answer."""
    pair_model, kernel = models
    cells, known = cells.among(answers.is_tree), answers.known
    guesses = guess(appearances, xy, answers, kernel, progress.part(0, 0.5))
    guessed = guesses.written((known.code < 0) & answers.is_tree, appearances.scale)
    genus = np.where(guessed, guesses.likeliest, known.code)
    groupings = [_with_own_groups(group, answers.groups) for group in appearances.groupings]
    taxa = _taxa(genus, known.names, np.where(answers.is_tree, groupings[0], -1))

    fields = describe(cells.tally(taxa.code), taxa.names)
    fields["dominant"] = _dominant(cells, taxa, guessed)
    if appearances.scale is Scale.RELATIVE:
        tally, *others = (cells.tally(_best_labels(group, known, guesses)) for group in groupings)
        fields |= {name: getattr(tally, name)() for name in _INDICES} | intervals(tally, others)
    else:
        part = progress.part(0.5, 1)
        fields |= pair_indices(appearances, guesses, answers.groups, cells, pair_model, part)
    evidence = _evidence(appearances, cells, known, guesses, fields["shannon"])
    trees = {
        schema.TAXON: _marked(taxa.labels(), guessed),
        schema.KNOWN: known.labels(),
        schema.GUESS: Taxa(np.where(guessed, genus, -1), known.names).labels(),
        schema.GUESS_P: np.where(guessed, guesses.confidence.astype(float).round(2), np.nan),
    }
    return Estimate(_supported(fields, evidence), trees, taxa, guesses)


def _with_own_groups(group: np.ndarray, own: np.ndarray) -> np.ndarray:
    return np.where(own >= 0, group.max() + 1 + own, group)


def _taxa(genus: np.ndarray, genera: np.ndarray, group: np.ndarray) -> Taxa:
    """Genera, then the other trees' groups. Naming some trees renumbers no group."""
    sizes = np.bincount(group + 1, minlength=1)[1:]
    rank = np.append(np.argsort(np.argsort(-sizes, kind="stable")), -1)[group]
    names = [*genera, *(f"Taxon {number + 1}" for number in range(len(sizes)))]
    code = np.select([group < 0, genus >= 0], [-1, genus], len(genera) + rank)
    return Taxa(code, np.array(names, object))


def _best_labels(group: np.ndarray, known: Taxa, guesses: Guesses) -> np.ndarray:
    """Each tree's likeliest genus, with its group's names as a prior; or else its group."""
    genera, named = len(known.names), known.code >= 0
    if not genera:
        return group
    counts = np.zeros((group.max() + 1, genera + 1), np.float32)
    counts[:, genera] = 0.5  # for the genera that nobody has named
    np.add.at(counts, (group[named], known.code[named]), 1)
    prior = counts / counts.sum(axis=1, keepdims=True) + STRAYS
    best = (np.column_stack([guesses.chances, guesses.other]) * prior[group]).argmax(axis=1)
    return np.where(best < genera, best, genera + group)


def _marked(names: np.ndarray, guessed: np.ndarray) -> np.ndarray:
    names[guessed] += "?"
    return names


def _dominant(cells: Cells, taxa: Taxa, guessed: np.ndarray) -> np.ndarray:
    """Each cell's commonest taxon, with a question mark if most of those trees are guesses."""
    taxon = cells.tally(taxa.code).dominant()[0]
    member = taxa.code[cells.tree] == taxon[cells.cell]
    balance = np.bincount(
        cells.cell[member], np.where(guessed[cells.tree[member]], 1, -1), cells.count
    )
    return _marked(Taxa(taxon, taxa.names).labels(), balance > 0)


def _evidence(
    appearances: Appearances, cells: Cells, known: Taxa, guesses: Guesses, shannon: np.ndarray
) -> np.ndarray:
    scale = appearances.scale
    unclear = (cells.mean(appearances.bare) >= MOSTLY_BARE) | (scale is Scale.BARE)
    if scale is Scale.ALIKE:
        unclear |= shannon > NEARLY_ONE_GENUS
    uncertainty = cells.mean(guesses.uncertainty)
    named = np.maximum(cells.mean(known.code >= 0), np.mean(known.code >= 0))
    some_named = (named >= SOME_NAMED) | (uncertainty <= 0.5)
    on_scale = ~unclear & (scale in (Scale.CALIBRATED, Scale.ALIKE))
    choices = [np.isnan(shannon), on_scale | (uncertainty <= SETTLED), ~unclear | some_named]
    values = np.array([None, schema.CALIBRATED, schema.UNCONFIRMED, schema.INSUFFICIENT], object)
    return values[np.select(choices, [0, 1, 2], 3)]


def _supported(fields: dict[str, np.ndarray], evidence: np.ndarray) -> dict[str, np.ndarray]:
    """The fields, with NULL for all but the count of trees where the evidence is insufficient."""
    unknown = evidence == schema.INSUFFICIENT

    def nulled(values: np.ndarray) -> np.ndarray:
        if values.dtype.kind == "i":
            return np.ma.array(values, mask=unknown)
        return np.where(unknown, np.array(np.nan if values.dtype.kind == "f" else None), values)

    indices = {name: nulled(values) for name, values in fields.items()}
    return indices | {"trees": fields["trees"], schema.EVIDENCE: evidence}
