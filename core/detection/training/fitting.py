"""Train the head on stored features of the backbone, which stays as it was published."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...compute.device import quick_dtype
from ...progress import Progress
from ..backbone import FEATURES
from ..dense import COLUMNS
from ..network import LAST_TAP, Head, Network, quickly
from .crops import random_view
from .examples import Example
from .targets import BOX, BOX_WEIGHT, LOG_WIDTH, SCORE, SCORE_WEIGHT, targets

CROP = (336, 168)
BATCH = 8
IMPOSTORS = 0.1  # the share of views whose trunks are turned into something else
HARD_NEGATIVES = 6  # cells in each view: about as many as make a false box


@dataclass(frozen=True)
class Views:
    """The backbone's features of random views, their targets, and the example behind each."""

    features: list[Tensor]
    wanted: np.ndarray
    owner: np.ndarray


def store_views(
    network: Network, examples: Sequence[Example], count: int, progress: Progress
) -> Views:
    """Run the backbone once on `count` views, after which heads train in seconds."""
    rng = np.random.default_rng(0)
    owner = np.arange(count) % len(examples)
    features, wanted = [], []
    for owners in progress.each(np.array_split(owner, math.ceil(count / 2))):
        views = [random_view(examples[index], CROP, rng) for index in owners]
        pictures = torch.from_numpy(np.stack([np.asarray(view.picture) for view in views]))
        with torch.no_grad(), quickly(network.device):
            features += list(
                network.backbone(pictures.to(network.device)).to("cpu", torch.bfloat16)
            )
        wanted += [targets(view) for view in views]
    return Views(features, np.stack(wanted), owner)


def fit_head(
    head: Head, views: Views, chosen: np.ndarray, steps: int, rate: float, progress: Progress
) -> None:
    """Train on the views of the examples for which `chosen` is true.

    Hard negatives are mined: a view that scores high off its trunks, as on a pole, costs extra
    and comes up more often.
    """
    rng, odds = np.random.default_rng(0), chosen[views.owner].astype(float)
    device = head.vote.weight.device
    head.train().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        head.parameters(), rate, (0.9, 0.98), weight_decay=0.2, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: _warm_up_and_cosine((step + 1) / steps)
    )
    for _ in progress.each(range(steps)):
        rows = rng.choice(len(odds), BATCH, p=odds / odds.sum())
        features = torch.stack([views.features[row] for row in rows])
        wanted = torch.from_numpy(views.wanted[rows])
        for row in np.flatnonzero(rng.random(BATCH) < IMPOSTORS):
            donor = rng.choice(np.flatnonzero(odds))
            _impersonate(features[row], wanted[row], _background(views, donor), rng)
        wanted = wanted.to(device)
        with quickly(device):
            grid = head(features.to(device, quick_dtype(device))).float()
        false = _hard_negatives(grid, wanted)
        odds[rows] = 0.2 + 2 * false.detach().sigmoid().mean(1).cpu().numpy()
        (_loss(grid, wanted) + (false.sigmoid() * functional.softplus(false)).mean()).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 5)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    _measure_likeness(head.eval(), views, np.flatnonzero(odds))


def _measure_likeness(head: Head, views: Views, rows: np.ndarray) -> None:
    """Change the measure no more than these trunks need: a few dozen pictures show few kinds."""
    on_trunk = views.wanted[rows, SCORE] * views.wanted[rows, SCORE_WEIGHT]
    if not on_trunk.any():
        return
    shares = on_trunk.reshape(len(rows), -1, COLUMNS).sum(axis=2) / on_trunk.sum()
    trunk, anything = torch.zeros(2, LAST_TAP)
    for row, share in zip(rows, torch.from_numpy(shares)):
        patches = views.features[row][..., -LAST_TAP:].flatten(0, 1).float()
        trunk += share @ patches
        anything += patches.mean(0) / len(rows)
    step, weight = (trunk - anything).to(head.likeness.weight), head.likeness.weight.view(-1)
    weight += step * (1 - weight @ step).clamp(min=0) / (step @ step)
    head.likeness.bias[:] = -weight @ anything.to(weight)


def _background(views: Views, row: int) -> Tensor:
    """The features of a view's patches that surely show no trunk."""
    clear = (views.wanted[row, SCORE_WEIGHT] > 0) & (views.wanted[row, BOX_WEIGHT] == 0)
    return views.features[row][clear.reshape(len(clear), -1, COLUMNS).all(axis=2)]


def _impersonate(
    features: Tensor, wanted: Tensor, others: Tensor, rng: np.random.Generator
) -> None:
    """Turn a view's trunks into things of the same shape but of another kind, which are no trunks.

    They keep their early features, and their late ones move to those of one of the `others`. Few
    pictures show a hydrant or a bollard, and a head that goes by shape takes those for trunks.
    """
    patches = wanted[BOX_WEIGHT].unflatten(1, (-1, COLUMNS)).any(dim=2)
    if patches.any() and len(others):
        late = features[..., FEATURES // 2 :]
        late[patches] += others[rng.integers(len(others)), FEATURES // 2 :] - late[patches].mean(0)
        cells = patches.repeat_interleave(COLUMNS, 1)
        wanted[SCORE, cells], wanted[SCORE_WEIGHT, cells], wanted[BOX_WEIGHT] = 0, 1, 0


def _loss(grid: Tensor, wanted: Tensor) -> Tensor:
    """A focal loss on the scores (Lin et al. 2017), and an L1 loss on the boxes."""
    logit, score = grid[:, SCORE], wanted[:, SCORE]
    entropy = functional.binary_cross_entropy_with_logits(logit, score, reduction="none")
    focal = (logit.sigmoid() - score).abs() * entropy  # the easy sky must not drown the poles
    step, width, up, down = (grid[:, BOX] - wanted[:, BOX]).abs().unbind(1)
    box = 2 * step / wanted[:, LOG_WIDTH].exp().clamp(min=0.7) + width + (up + down) / 2
    return (focal * wanted[:, SCORE_WEIGHT] / 10 + box * wanted[:, BOX_WEIGHT]).sum() / len(grid)


def _hard_negatives(grid: Tensor, wanted: Tensor) -> Tensor:
    """The highest logits on each view's background."""
    background = (wanted[:, SCORE] == 0) & (wanted[:, SCORE_WEIGHT] > 0)
    return grid[:, SCORE].masked_fill(~background, -20).flatten(1).topk(HARD_NEGATIVES).values


def _warm_up_and_cosine(done: float) -> float:
    """The share of the learning rate: a short rise, then a long fall."""
    return min(done / 0.08, 1) * math.cos(done * math.pi / 2) ** 2
