"""Accuracy and speed, beside our peers'. Run one with `scripts/benchmark NAME`."""

from scripts.imports import use_checkout

use_checkout()
