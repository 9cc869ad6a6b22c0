import numpy as np
import pytest

from streettrees.errors import UserError
from streettrees.inventory.columns import as_numbers


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1.5", " 2 ", "1e3"], [1.5, 2, 1000]),
        (["0,125", "−3,250"], [0.125, -3.25]),
        ([None, "", "NA", "inf", 4], [np.nan] * 4 + [4]),
    ],
)
def test_numbers_as_people_type_them(values, expected):
    np.testing.assert_array_equal(as_numbers(np.array(values, object), "v"), expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [(["1,250", "3"], "decimals or thousands"), (["1.250,5"], "1.250,5"), (["12 m"], "12 m")],
)
def test_doubtful_numbers_are_named(values, message):
    with pytest.raises(UserError, match=message):
        as_numbers(np.array(values, object), "v")
