"""What tests of several packages share."""

import numpy as np
import pytest

from islands.record.tables import NAMES


@pytest.fixture
def assert_same():
    """Asserts that two results are equal bit for bit, in all but their time and their folder."""

    def check(ours, theirs):
        timeless = {"busy": None, "elapsed": None, "out": None}
        assert ours.summary() | timeless == theirs.summary() | timeless
        np.testing.assert_equal(ours.x, theirs.x)
        for name in NAMES:
            one, other = getattr(ours, name), getattr(theirs, name)
            assert one.column_names == other.column_names
            for column in one.column_names:
                assert repr(one[column].to_pylist()) == repr(other[column].to_pylist()), (name, column)

    return check
