from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from games.core.errors import InputError
from games.core.settings import Configurable, setting


class Sample(Configurable):
    count: int = setting(3, low=1, high=2**64)
    rate: float = setting(0.5, above=0, high=1)
    flag: bool = True
    sizes: tuple[int, ...] = setting((), low=1)
    mode: Literal["fast", "exact"] = "fast"
    depth: int | Literal["auto"] | None = 1
    label: str = "none"


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("count", "1e3", 1000),
        ("count", 1e3, 1000),
        ("count", "1_000", 1000),
        ("count", np.int64(4), 4),
        ("count", str(2**64 - 1), 2**64 - 1),
        ("rate", "1", 1.0),
        ("rate", np.float32(0.25), 0.25),
        ("flag", "Off", False),
        ("sizes", "[10, 10]", (10, 10)),
        ("sizes", "[]", ()),
        ("sizes", "16", (16,)),
        ("sizes", np.array([3, 4]), (3, 4)),
        ("mode", "EXACT", "exact"),
        ("depth", "auto", "auto"),
        ("depth", "null", None),
        ("label", "007", "007"),
    ],
)
def test_values_are_read_by_their_annotation(key, typed, value):
    read = getattr(Sample(**{key: typed}), key)
    assert (read, type(read)) == (value, type(value))


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        *[("count", bad) for bad in (0, "2.5", "many", True, None, "nan", "inf", "1e999", [1])],
        *[("rate", bad) for bad in (0, "1.1", float("nan"), "0,5")],
        *[("sizes", bad) for bad in ("[0]", "[1,]", "[[1]]", None)],
        ("flag", "maybe"),
        ("mode", "exakt"),
    ],
)
def test_bad_values_are_refused_by_name(key, typed):
    with pytest.raises(InputError, match=rf"^part\.{key}="):
        Sample.check({key: typed}, "part.")


def test_an_unknown_key_gets_the_nearest():
    with pytest.raises(InputError, match=r"Did you mean part\.count\?"):
        Sample.check({"cuont": 1}, "part.")


@given(st.sampled_from(list(Sample.setting_fields())), st.text("0123456789.e-[], nulauto"))
def test_any_text_is_refused_or_reads_the_same_twice(key, text):
    try:
        once = Sample.check({key: text})
    except InputError as error:
        assert str(error).startswith(key)
    else:
        assert Sample.check(once) == once
