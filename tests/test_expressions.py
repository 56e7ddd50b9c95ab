import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spikelab.errors import InputError
from spikelab.expressions import parse


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 * 3 ^ 2", 18),
        ("2 ** 3 ^ 2", 512),
        ("-n^2", -16),
        ("3 / (2 * n)", 0.375),
        ("round(2.5) + round(0.35 * 10)", 7),
        ("min(n, 3, 9) + max(1, sqrt(n))", 5),
        ("1 < n <= 4 and not n == 3", 1),
        ("noise == 'student' or n > 9", 1),
        ("noise = 'Student' or df > 3", 1),
        ("n > 4 and 1 / (n - 4) > 0", 0),
        ("log(e) − 1", 0),
    ],
)
def test_values(text, value):
    assert parse(text)({"n": 4, "noise": "student"}) == value


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "floor(9)**floor(9)**floor(99)",
        "1/0",
        "sqrt(-1)",
        "(-8)^0.5",
        "inf - inf",
        "'a' * 9",
        "'a'",
        "__import__('os')",
        "n.real",
        "[1][0]",
        "(lambda: 1)()",
        "1,5",
        "2 n",
        "sqrt(1, 2)",
        "",
        "1+" * 200 + "1",
        "1" * 600,
    ],
)
def test_refusals_name_the_key(text):
    with pytest.raises(InputError, match=r"^model\.k: "):
        parse(text, "model.k")({"n": 4}, "model.k")


def _join(parts):
    return st.tuples(parts, st.sampled_from("+-*"), parts).map(
        lambda t: (
            f"({t[0][0]} {t[1]} {t[2][0]})",
            {"+": t[0][1] + t[2][1], "-": t[0][1] - t[2][1], "*": t[0][1] * t[2][1]}[t[1]],
        )
    )


ARITHMETIC = st.recursive(
    st.floats(-9, 9).map(lambda v: (repr(v), v)) | st.just(("x", -1.5)), _join, max_leaves=8
)


@given(ARITHMETIC)
def test_scalar_array_and_bound_forms_agree(case):
    text, value = case
    assert parse(text)({"x": -1.5}) == value
    assert np.all(parse(text).over({"x": np.full(2, -1.5)}) == value)
    assert parse(parse(text).bound({"x": -1.5}))({}) == value


@given(st.text("0123456789.e+-*/^()<>=, xsqrt'", max_size=25))
def test_any_text_gives_a_number_or_an_input_error(text):
    try:
        value = parse(text)({"x": 2})
    except InputError as error:
        assert error.problem
    else:
        assert not math.isnan(value)


def test_binding_keeps_a_negative_base_whole():
    assert parse(parse("a^2 * t").bound({"a": -3}))({"t": 1}) == 9
