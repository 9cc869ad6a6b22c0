"""The outline of each labelled trunk, as SAM 2.1 (Ravi et al. 2024) segments its box."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from streettrees.detection.backbone import normalised
from streettrees.detection.training.examples import Example

TEACHER = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"  # pragma: allowlist secret
SIDE = 448  # pixels across a crop; more would only enlarge these small trunks further
LEAST_QUALITY = 0.8  # SAM's own estimate of its mask's IoU
POINTS = 32

Outline = np.ndarray  # three rows: rising y, and the x of the left and the right edge there


def read_outlines(examples: Mapping[Path, Example], store: Path) -> list[dict[int, Outline]]:
    """For each example, the outlines of its plain trunks by number. They are kept in `store`."""
    if not store.exists():
        teacher = _teacher()
        found = {
            path.name: [_segment(teacher, example.picture, box) for box in example.trunks]
            for path, example in examples.items()
        }
        store.write_text(json.dumps(found), encoding="utf-8")
    found = json.loads(store.read_text(encoding="utf-8"))
    return [
        {number: np.array(outline) for number, outline in enumerate(found[path.name]) if outline}
        for path in examples
    ]


def _teacher() -> torch.nn.Module:
    from transformers import Sam2Model

    model = Sam2Model.from_pretrained(TEACHER, revision=REVISION).eval()
    model.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    model.prompt_encoder.image_embedding_size = (SIDE // 16, SIDE // 16)
    model.prompt_encoder.input_image_size = SIDE
    return model


def _segment(teacher: torch.nn.Module, picture: Image.Image, box: np.ndarray) -> list | None:
    side = int(max(1.35 * (box[3] - box[1]), 1.6 * (box[2] - box[0]), 48))
    corner = ((box[:2] + box[2:] - side) / 2).astype(int)
    crop = np.array(picture.crop((*corner, *corner + side)).resize((SIDE, SIDE)))
    prompt = torch.tensor((box - np.tile(corner, 2)) * SIDE / side).float()
    with torch.no_grad():
        answer = teacher(
            pixel_values=normalised(torch.tensor(crop)[None]),
            input_boxes=prompt[None, None],
            multimask_output=False,
        )
    if answer.iou_scores.max() < LEAST_QUALITY:
        return None
    return outline_of(answer.pred_masks[0, 0, 0].numpy(), corner, side)


def outline_of(logits: np.ndarray, corner: np.ndarray, side: float) -> list | None:
    """Of a mask on a square of the picture, unless it is ragged. Its rounded ends are left out."""
    fine = 4 * SIDE
    mask = cv2.resize(logits, (fine, fine), interpolation=cv2.INTER_LINEAR) > 0
    filled = np.flatnonzero(mask.any(axis=1))
    if not len(filled):
        return None
    top, foot = np.percentile(filled, [6, 94])
    rows = np.linspace(top, foot, POINTS).astype(int)
    left, right = mask[rows].argmax(axis=1), fine - mask[rows, ::-1].argmax(axis=1)
    if np.percentile(mask[rows].sum(axis=1) / (right - left), 10) < 0.9:
        return None
    x, y = corner
    return (np.array([rows + 0.5, left, right]) * side / fine + [[y], [x], [x]]).round(2).tolist()
