"""Train the last layers on stored features of the backbone and the encoder, which do not change."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...compute.device import quick_dtype
from ...progress import Progress
from ..backbone import Patches
from ..dense import PATCH
from ..network import LAST_TAP, Head, Network, quickly
from ..selector import Relevance
from . import losses
from .crops import random_view
from .examples import Example
from .lighting import degraded
from .targets import targets

CROP = (336, 168)
BATCH = 8
SHARE = 0.25  # of a view's patches that a selective backbone sees


@dataclass(frozen=True)
class Views:
    """Features of random views, their targets, and the example behind each."""

    features: list[Tensor]  # the backbone's
    chosen: list[Tensor]  # the patches that they are of
    encoded: list[Tensor]  # the selector's, if there is one
    wanted: list[Tensor]
    owner: np.ndarray

    def batch(self, rows: Sequence[int], device: torch.device) -> tuple[Patches, Tensor]:
        features, chosen, wanted = (
            torch.stack([parts[row] for row in rows]).to(device)
            for parts in (self.features, self.chosen, self.wanted)
        )
        shape = CROP[1] // PATCH, CROP[0] // PATCH
        return Patches(features.to(quick_dtype(device)), chosen, shape), wanted


def store_views(
    network: Network, examples: Sequence[Example], count: int, progress: Progress
) -> Views:
    """Run the large networks once on `count` views, after which the small ones train in seconds."""
    rng, device = np.random.default_rng(0), network.device
    torch.manual_seed(0)
    stored = Views([], [], [], [], np.arange(count) % len(examples))
    for owners in progress.each(np.array_split(stored.owner, math.ceil(count / BATCH))):
        views = [random_view(examples[index], CROP, rng) for index in owners]
        pictures = torch.from_numpy(np.stack([np.asarray(view.picture) for view in views]))
        pictures, chosen = degraded(pictures.to(device)), None
        wanted = torch.from_numpy(np.stack([targets(view) for view in views]))
        with torch.no_grad(), quickly(device):
            if network.selective:
                codes = network.encoder(pictures)
                chosen = losses.training_patches(network.relevance(codes), wanted.to(device), SHARE)
                stored.encoded.extend(codes.to("cpu", torch.bfloat16))
            patches = network.backbone(pictures, chosen)
        stored.features.extend(patches.features.to("cpu", torch.bfloat16))
        stored.chosen.extend(patches.chosen.cpu())
        stored.wanted.extend(wanted)
    return stored


def fit_head(
    head: Head,
    views: Views,
    rows: np.ndarray,
    rate: float,
    steps: int,
    progress: Progress,
    batch: int = BATCH,
) -> None:
    """Train on these rows of the views.

    Hard negatives are mined: a view that scores high off its trunks, as on a pole, costs extra
    and comes up more often.
    """
    rng, odds, device = np.random.default_rng(0), np.ones(len(rows)), head.vote.weight.device

    def loss() -> Tensor:
        drawn = rng.choice(len(rows), batch, p=odds / odds.sum())
        patches, wanted = losses.impersonate(*views.batch(rows[drawn].tolist(), device))
        with quickly(device):
            grid = head(patches).float()
        false = losses.hard_negatives(grid.detach(), wanted)
        odds[drawn] = 0.2 + 2 * false.sigmoid().mean(1).cpu().numpy()
        return losses.detection_loss(grid, wanted)

    minimise(loss, head.to(memory_format=torch.channels_last), rate, steps, progress)


def fit_relevance(
    relevance: Relevance,
    views: Views,
    rows: np.ndarray,
    rate: float,
    steps: int,
    progress: Progress,
) -> None:
    """Teach the selector to look at the trunks in these rows of the views."""
    rng, device = np.random.default_rng(0), relevance.logit.weight.device

    def loss() -> Tensor:
        drawn = rng.choice(rows, BATCH)
        encoded, wanted = (
            torch.stack([parts[row] for row in drawn]).to(device, torch.float32)
            for parts in (views.encoded, views.wanted)
        )
        return losses.selection_loss(relevance(encoded), wanted)

    minimise(loss, relevance, rate, steps, progress)


def minimise(
    loss: Callable[[], Tensor], layers: nn.Module, rate: float, steps: int, progress: Progress
) -> None:
    optimiser = torch.optim.AdamW(layers.parameters(), rate, (0.9, 0.98), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: losses.warm_up_and_cosine((step + 1) / steps)
    )
    layers.train()
    for _ in progress.each(range(steps)):
        loss().backward()
        nn.utils.clip_grad_norm_(layers.parameters(), 5)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    layers.eval()


def admit_trunks(head: Head, views: Views, rows: np.ndarray) -> None:
    """Keep the head's veto off these trunks, which may be of a kind that it never saw."""
    trunk, anything, total = torch.zeros(LAST_TAP), torch.zeros(LAST_TAP), 0.0
    for row in rows:
        patches, wanted = views.batch([row], trunk.device)
        late = patches.features[0, :, -LAST_TAP:].float()
        (weight,) = patches.gather(losses.trunk_weights(wanted))
        trunk += weight @ late
        total += float(weight.sum())
        anything += late.mean(0) / len(rows)
    if total:
        head.extend_likeness(trunk / total, anything)
