"""Train the whole detector: its selector, its backbone on selected patches, and its head.

The backbone sees few patches of a degraded picture, and is distilled to give the features that
the published DINOv2 gives when it sees all of the clean one. That also keeps it from forgetting.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from streettrees.compute.device import best_device
from streettrees.detection.backbone import TAPS, Backbone, Patches
from streettrees.detection.network import LAST_TAP, Network, quickly
from streettrees.detection.selector import Encoder
from streettrees.detection.training import losses
from streettrees.detection.training.crops import random_view
from streettrees.detection.training.examples import Example
from streettrees.detection.training.lighting import degraded
from streettrees.detection.training.targets import targets

from . import painting
from .outlines import Outline
from .replay import batches

CROP = (448, 196)


@dataclass(frozen=True)
class Recipe:
    """Chosen on the pictures that `benchmarks.detector` holds out, and on the real drives."""

    steps: int = 3000
    batch: int = 96
    backbone_rate: float = 5e-5
    encoder_rate: float = 4e-4
    head_rate: float = 1.5e-3
    distillation: float = 8.0  # the weight of its loss
    shares: tuple[float, float] = (0.06, 0.3)  # of the patches that the backbone sees
    workers: int = 14


def train(
    examples: Sequence[Example],
    outlines: Sequence[Mapping[int, Outline]],
    backbone: Backbone,
    mobilenet: Mapping[str, Tensor],
    recipe: Recipe,
) -> Network:
    """A detector from the pretrained `backbone` and the weights of a MobileNetV4-Conv-Small."""
    torch.manual_seed(0)
    device, rng, network = best_device(), np.random.default_rng(0), Network()
    network.backbone, teacher = deepcopy(backbone), deepcopy(backbone).to(device).eval()
    add_batch_norms(network.encoder, mobilenet)
    network.to(device, memory_format=torch.channels_last).train()
    groups = [
        {"params": network.backbone.parameters(), "lr": recipe.backbone_rate, "weight_decay": 0},
        {"params": network.encoder.parameters(), "lr": recipe.encoder_rate, "weight_decay": 0.01},
        {"params": [*network.head.parameters(), *network.relevance.parameters()]},
    ]
    optimiser = torch.optim.AdamW(groups, recipe.head_rate, (0.9, 0.98), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: losses.warm_up_and_cosine((step + 1) / recipe.steps)
    )
    barks = [
        painting.bark_of(np.asarray(example.picture), outline)
        for example, own in zip(examples, outlines)
        for outline in own.values()
        if np.median(outline[2] - outline[1]) >= 12
    ]
    sample = partial(_sample, examples, outlines, barks)
    trunk, anything = torch.zeros(2, LAST_TAP, device=device)
    for clean, wanted in batches(sample, recipe.steps, recipe.batch, 6, recipe.workers, device):
        pictures = degraded(clean)
        with quickly(device):
            with torch.no_grad():
                taught = teacher(clean).features
            relevance = network.relevance(network.encoder(pictures))
            chosen = losses.training_patches(relevance, wanted, rng.uniform(*recipe.shares))
            patches = network.backbone(pictures, chosen)
            posing, wanted_of_posing = losses.impersonate(patches, wanted)
            grid = network.head(posing).float()
        loss = losses.detection_loss(grid, wanted_of_posing)
        loss += losses.selection_loss(relevance, wanted)
        loss += recipe.distillation * _distillation_loss(patches, taught)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()

        on_trunk = patches.gather(losses.trunk_weights(wanted)).flatten()
        late = patches.features.detach()[..., -LAST_TAP:].flatten(0, 1).float()
        trunk.lerp_(on_trunk @ late / on_trunk.sum().clamp(min=1), 0.02)
        anything.lerp_(taught[..., -LAST_TAP:].float().mean((0, 1)), 0.02)
    network.head.likeness.bias[:] = 0
    network.head.extend_likeness(trunk, anything)
    fold_batch_norms(network.eval())
    return network.to("cpu", memory_format=torch.contiguous_format)


def _sample(
    examples: Sequence[Example],
    outlines: Sequence[Mapping[int, Outline]],
    barks: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    index = rng.integers(len(examples))
    example, own = examples[index], outlines[index]
    if own and rng.random() < 0.2:
        number = int(rng.choice(list(own)))
        example = painting.with_more_stems(example, number, own[number], rng)
    if rng.random() < 0.08:
        example = painting.with_pollard(example, barks[rng.integers(len(barks))], rng)
    if rng.random() < 0.3:
        example = painting.with_posts(example, rng)
    view = random_view(example, CROP, rng)
    return np.array(view.picture), targets(view)


def _distillation_loss(patches: Patches, taught: Tensor) -> Tensor:
    """The mean cosine distance of each tap, on the chosen patches."""
    both = patches.features, taught.take_along_dim(patches.chosen[..., None], 1)
    ours, theirs = (features.unflatten(2, (len(TAPS), -1)) for features in both)
    return 1 - functional.cosine_similarity(ours.float(), theirs.float(), 3).mean()


class Normalised(nn.Sequential):
    """A convolution and its batch normalisation, which only training keeps apart."""


def add_batch_norms(encoder: Encoder, mobilenet: Mapping[str, Tensor]) -> None:
    """Load the published weights, which are named as in timm."""
    stem = [("conv_stem", "bn1")]
    stem += [(f"blocks.{n}.conv", f"blocks.{n}.bn1") for n in ("0.0", "0.1", "1.0", "1.1")]
    for name, convolution in list(encoder.named_modules()):
        if isinstance(convolution, nn.Conv2d):
            group, place = name.split(".", 1)
            block = f"blocks.2.{place}.conv", f"blocks.2.{place}.bn"
            weights, statistics = stem[int(place)] if group == "stem" else block
            convolution.weight.data, convolution.bias = mobilenet[f"{weights}.weight"].float(), None
            norm = nn.BatchNorm2d(convolution.out_channels)
            norm.load_state_dict(
                {key: mobilenet[f"{statistics}.{key}"] for key in norm.state_dict()}
            )
            encoder.set_submodule(name, Normalised(convolution, norm))


def fold_batch_norms(network: nn.Module) -> None:
    for name, pair in list(network.named_modules()):
        if isinstance(pair, Normalised):
            network.set_submodule(name, nn.utils.fuse_conv_bn_eval(*pair))
