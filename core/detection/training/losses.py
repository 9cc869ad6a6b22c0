"""What training minimises, and the tricks that both kinds of training share."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..backbone import FEATURES, Patches
from ..dense import COLUMNS
from .targets import BOX, BOX_WEIGHT, LOG_WIDTH, SCORE, SCORE_WEIGHT

HARD_NEGATIVES = 6  # cells in each view: about as many as make a false box
IMPOSTORS = 0.1  # the share of views whose trunks are turned into something else
CONTEXT = 0.25  # the relevance of a patch beside, above or below a trunk


def detection_loss(grid: Tensor, wanted: Tensor) -> Tensor:
    """A focal loss on the scores (Lin et al. 2017), an L1 loss on the boxes, and hard negatives."""
    logit, score = grid[:, SCORE], wanted[:, SCORE]
    entropy = functional.binary_cross_entropy_with_logits(logit, score, reduction="none")
    focal = (logit.sigmoid() - score).abs() * entropy  # the easy sky must not drown the poles
    step, width, up, down = (grid[:, BOX] - wanted[:, BOX]).abs().unbind(1)
    box = 2 * step / wanted[:, LOG_WIDTH].exp().clamp(min=0.7) + width + (up + down) / 2
    cells = focal * wanted[:, SCORE_WEIGHT] / 10 + box * wanted[:, BOX_WEIGHT]
    false = hard_negatives(grid, wanted)
    return cells.sum() / len(grid) + (false.sigmoid() * functional.softplus(false)).mean()


def hard_negatives(grid: Tensor, wanted: Tensor) -> Tensor:
    """The highest logits on each view's background."""
    background = (wanted[:, SCORE] == 0) & (wanted[:, SCORE_WEIGHT] > 0)
    return grid[:, SCORE].masked_fill(~background, -20).flatten(1).topk(HARD_NEGATIVES).values


def selection_loss(relevance: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy in which a missed trunk costs far more than a needless look."""
    on_trunk = by_patch(wanted[:, SCORE] * wanted[:, SCORE_WEIGHT]).amax(3)
    around = functional.max_pool2d(on_trunk.sign(), 3, 1, 1)
    target = torch.maximum(on_trunk.sign(), CONTEXT * around)
    known = by_patch(wanted[:, SCORE_WEIGHT]).amin(3) > 0
    weight = torch.where(on_trunk > 0, 1 + 2 * on_trunk, known | (around > 0))
    return 10 * functional.binary_cross_entropy_with_logits(relevance.float(), target, weight)


def training_patches(relevance: Tensor, wanted: Tensor, share: float) -> Tensor:
    """Patches for the backbone, chosen about as badly as on pictures that the selector never saw.

    Otherwise the head would learn that whatever is selected is a trunk.
    """
    logits = relevance.detach().float().clamp(max=0)
    count, rows, columns = logits.shape
    coarse = torch.randn(count, 1, rows // 4 + 1, columns // 2 + 1, device=logits.device)
    clumps = functional.interpolate(coarse, (rows, columns), mode="bilinear")[:, 0]
    logits = logits + 1.5 * clumps + 0.5 * torch.randn_like(logits)
    logits = torch.where(trunk_patches(wanted), logits.clamp(min=-1), logits)
    return logits.flatten(1).topk(round(share * rows * columns)).indices


def impersonate(patches: Patches, wanted: Tensor) -> tuple[Patches, Tensor]:
    """Turn some views' trunks into things of the same shape but another kind, which are no trunks.

    They keep their early features, and their late ones move to those of some other patch. Few
    pictures show a hydrant or a bollard, and a head that goes by shape takes those for trunks.
    """
    early, late = patches.features.split(FEATURES // 2, 2)
    clear = (by_patch(wanted[:, SCORE_WEIGHT]) > 0).all(3) & ~trunk_patches(wanted)
    donors = (patches.gather(clear).flatten() + 1e-9).multinomial(len(late), replacement=True)
    turned = trunk_patches(wanted) & (torch.rand(len(late), 1, 1, device=late.device) < IMPOSTORS)
    moved = patches.gather(turned)[..., None]
    mean = (late * moved).sum(1) / moved.sum(1).clamp(min=1)
    shift = (late.flatten(0, 1)[donors] - mean).detach().to(late.dtype)
    wanted = wanted.clone()
    for plane, value in (SCORE, 0), (SCORE_WEIGHT, 1), (BOX_WEIGHT, 0):
        wanted[:, plane].masked_fill_(turned.repeat_interleave(COLUMNS, 2), value)
    return patches._replace(features=torch.cat([early, late + moved * shift[:, None]], 2)), wanted


def by_patch(cells: Tensor) -> Tensor:
    """With the cells of each patch along a last axis."""
    return cells.unflatten(-1, (-1, COLUMNS))


def trunk_patches(wanted: Tensor) -> Tensor:
    return (by_patch(wanted[:, BOX_WEIGHT]) > 0).any(3)


def trunk_weights(wanted: Tensor) -> Tensor:
    """Of each patch: about the same sum over a small trunk as over a large one."""
    return by_patch(wanted[:, SCORE] * wanted[:, SCORE_WEIGHT]).sum(3)


def warm_up_and_cosine(done: float) -> float:
    """The share of the learning rate: a short rise, then a long fall."""
    return min(done / 0.08, 1) * math.cos(done * math.pi / 2) ** 2
