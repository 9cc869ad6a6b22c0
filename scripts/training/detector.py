"""Train the detector's selector, then its head on the patches that the selector picks.

The backbone stays as it was published, so it runs only once on each view.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from streettrees.detection.backbone import Backbone
from streettrees.detection.network import Network, quickly
from streettrees.detection.selector import Encoder
from streettrees.detection.training import losses
from streettrees.detection.training.crops import random_view
from streettrees.detection.training.examples import Example
from streettrees.detection.training.fitting import CROP, Views, fit_head, minimise
from streettrees.detection.training.lighting import degraded
from streettrees.detection.training.targets import targets
from streettrees.progress import SILENT

from . import painting
from .outlines import Outline

CPU = torch.device("cpu")


@dataclass(frozen=True)
class Recipe:
    """As much as one core does in about a quarter of an hour."""

    views: int = 12_000
    share: float = 0.22  # of a view's patches that the backbone sees
    batch: int = 16
    relevance: tuple[float, int] = (3e-3, 1800)  # a learning rate, and steps
    selector: tuple[float, int] = (1.5e-3, 750)  # the encoder's last stage too
    head: tuple[float, int] = (2e-3, 5700)


def train(
    examples: Sequence[Example],
    outlines: Sequence[Mapping[int, Outline]],
    backbone: Backbone,
    mobilenet: Mapping[str, Tensor],
    recipe: Recipe,
) -> Network:
    """A detector from the pretrained `backbone` and the weights of a MobileNetV4-Conv-Small."""
    torch.manual_seed(0)
    network = Network()
    network.backbone = backbone
    barks = [
        painting.bark_of(np.asarray(example.picture), outline)
        for example, own in zip(examples, outlines)
        for outline in own.values()
        if np.median(outline[2] - outline[1]) >= 12
    ]
    rngs = map(np.random.default_rng, range(recipe.views))
    pictures, wanted = map(torch.stack, zip(*(_sample(examples, outlines, barks, r) for r in rngs)))
    _fit_selector(network, mobilenet, pictures, wanted, recipe)

    views = _store(network, pictures, wanted, recipe.share)
    fit_head(network.head, views, np.arange(recipe.views), *recipe.head, SILENT, recipe.batch)
    return network.eval()


def _fit_selector(
    network: Network,
    mobilenet: Mapping[str, Tensor],
    pictures: Tensor,
    wanted: Tensor,
    recipe: Recipe,
) -> None:
    encoder, batches = network.encoder, pictures.split(recipe.batch)
    add_batch_norms(encoder, mobilenet)
    with torch.no_grad(), quickly(CPU):
        early = torch.cat([encoder.eval().early(batch) for batch in batches])
        late = torch.cat([encoder.blocks(batch) for batch in early.split(recipe.batch)])

    def fit(layers: nn.Module, inputs: Tensor, rate: float, steps: int) -> None:
        def loss() -> Tensor:
            rows = torch.randint(len(inputs), (recipe.batch,))
            with quickly(CPU):
                return losses.selection_loss(layers(inputs[rows]), wanted[rows])

        minimise(loss, layers, rate, steps, SILENT)

    fit(network.relevance, late, *recipe.relevance)
    fit(nn.Sequential(encoder.blocks, network.relevance), early, *recipe.selector)
    fold_batch_norms(encoder)


def _store(network: Network, pictures: Tensor, wanted: Tensor, share: float) -> Views:
    views = Views([], [], [], list(wanted), np.arange(len(pictures)))
    network.backbone.train()  # which only moves the crops about in the frame
    with torch.no_grad(), quickly(CPU):
        for rows in torch.arange(len(pictures)).split(12):
            relevance = network.relevance(network.encoder(pictures[rows]))
            chosen = losses.training_patches(relevance, wanted[rows], share)
            views.features.extend(network.backbone(pictures[rows], chosen).features.bfloat16())
            views.chosen.extend(chosen)
    return views


def _sample(
    examples: Sequence[Example],
    outlines: Sequence[Mapping[int, Outline]],
    barks: Sequence[np.ndarray],
    rng: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    index = int(rng.integers(len(examples)))
    example, own = examples[index], outlines[index]
    if own and rng.random() < 0.2:
        number = int(rng.choice(list(own)))
        example = painting.with_more_stems(example, number, own[number], rng)
    if rng.random() < 0.08:
        example = painting.with_pollard(example, barks[int(rng.integers(len(barks)))], rng)
    if rng.random() < 0.3:
        example = painting.with_posts(example, rng)
    view = random_view(example, CROP, rng)
    (picture,) = degraded(torch.tensor(np.array(view.picture))[None])
    return picture, torch.from_numpy(targets(view))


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
