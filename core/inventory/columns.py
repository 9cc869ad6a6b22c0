"""Numbers from a column that may hold them as text."""

from __future__ import annotations

import re

import numpy as np

from ..errors import UserError

_MISSING = {"", "-", "na", "n/a", "#n/a", "null", "none", "nan"}
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def as_numbers(values: np.ndarray, field: str) -> np.ndarray:
    """Floats, with NaN for NULL, blank and infinite values. Reads a decimal comma if it is one.

    >>> as_numbers(np.array([" 1,5", "2,250", "n/a", None]), "height").tolist()
    [1.5, 2.25, nan, nan]
    """
    try:
        numbers = values.astype(float)
    except (TypeError, ValueError):
        texts = ["" if value is None else str(value).strip().replace("−", "-") for value in values]
        commas = [text for text in texts if _DECIMAL_COMMA.fullmatch(text)]
        if commas and all(map(_MAYBE_THOUSANDS.fullmatch, commas)):
            raise UserError(
                f"In the field “{field}”, the comma of “{commas[0]}” could mark decimals or "
                "thousands. Convert the field to numbers with the field calculator."
            ) from None
        numbers = np.array([_parse(text, field) for text in texts])
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _parse(text: str, field: str) -> float:
    if text.lower() in _MISSING:
        return np.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise UserError(
            f"The field “{field}” holds “{text[:40]}”, which is not a plain number. "
            "Correct that value, or choose another field."
        ) from None
