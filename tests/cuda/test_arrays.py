"""`DeviceArray` against NumPy itself: the same values, types and shapes."""

from typing import Annotated

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_st

from radar_envs.compiled.cuda.arrays import _UFUNCS, DeviceArray
from radar_envs.compiled.records import Array, Record, f4, flag, i4, u8, zeros

KINDS = ["?", "i1", "i4", "i8", "f4", "f8"]


class Inner(Record):
    is_set: flag
    count: i4


class Outer(Record):
    weight: f4
    key: u8
    table: Annotated[Array, "f8", 2, 3]
    inner: Inner
    several: Annotated[Array, Inner, 2]


def held(array):
    return DeviceArray.of(array, torch.device("cpu"))


def assert_same(given, expected):
    assert isinstance(given, DeviceArray)
    values, expected = np.asarray(given), np.asarray(expected)
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(values, expected, 8 * np.finfo(expected.dtype).eps, strict=True)
    else:
        np.testing.assert_array_equal(values, expected, strict=True)


def numbers(kind):
    return np.array([[0, 1, -2], [3, -4, 5]]).astype(kind)


def records():
    array = zeros((3, 2), Outer)
    array["key"] = 2**64 - 1 - np.arange(6, dtype=np.uint64).reshape(3, 2)
    array["table"] = np.arange(36).reshape(3, 2, 2, 3)
    array["several"]["count"] = np.arange(12).reshape(3, 2, 2)
    array["inner"]["is_set"][1] = array["weight"][2] = 1
    return array


@pytest.mark.parametrize("ufunc", _UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_a_ufunc_has_numpys_values_and_types(ufunc):
    others = [(), *([other] for other in (3, 0.1, True, np.float32(2), *map(numbers, "?if")))]
    checked = 0
    for kind in KINDS:
        for other in (each for each in others if len(each) == ufunc.nin - 1):
            first, rest = (
                numbers(kind),
                [np.abs(each) + 1 if np.ndim(each) else each for each in other],
            )
            try:
                with np.errstate(all="ignore"):
                    expected = ufunc(first, *rest)
            except TypeError:
                with pytest.raises(TypeError):
                    ufunc(held(first), *rest)
            else:
                if kind != "?" or other or ufunc in (np.invert, np.logical_not):
                    assert_same(ufunc(held(first), *rest), expected)
                    checked += 1
    assert checked


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_reductions_and_joins(kind, axis):
    array = numbers(kind)
    for function in (np.sum, np.mean, np.max, np.min, np.any, np.all, np.count_nonzero):
        assert_same(function(held(array), axis=axis), function(array, axis=axis))
    for use in (
        lambda values: np.where(values, values, 0.1),
        lambda values: np.where(array > 0, 1, values),
        lambda values: np.clip(values, -1, 2.5),
        lambda values: np.stack([values, array + 1], axis or 0),
        lambda values: np.concatenate([array, values], axis or 0),
        lambda values: np.hstack([values, values]),
        lambda values: values.T.reshape(-1).astype(np.float32),
        lambda values: values.view(np.uint8),
        lambda values: np.zeros((2, 1), Outer, like=values),
    ):
        assert_same(use(held(array)), use(array))


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    numpy_st.basic_indices((3, 2), allow_newaxis=True)
    | numpy_st.integer_array_indices((3, 2))
    | numpy_st.arrays(bool, st.sampled_from([(3,), (3, 2)]))
)
def test_records_and_their_fields_are_indexed_as_in_numpy(index):
    parts = index if isinstance(index, tuple) else (index,)
    array, device = records(), held(records())
    if any(isinstance(part, slice) and (part.step or 1) < 0 for part in parts):
        with pytest.raises(ValueError, match="step"):
            device[index]
        return
    assert_same(device[index], array[index])
    assert_same(device["key"][index], array["key"][index])
    assert_same(device[index]["table"], array[index]["table"])
    assert_same(device[index]["several"]["count"], array[index]["several"]["count"])
    for each in (array, device):
        each["inner"]["count"][index] += 7
        each["weight"][index] = 0.1
    assert_same(device, array)
    array[index] = device[index] = 0
    assert_same(device, array)


def test_what_is_not_supported_is_refused_and_not_done_on_the_host():
    values = held(numbers("f8"))
    for use in (np.sort, np.cumsum, np.cbrt, np.add.reduce, lambda _: held(records())["key"] >> 1):
        with pytest.raises(TypeError):
            use(values)


def test_a_tensor_is_shared_and_a_numpy_array_is_copied():
    tensor, array = torch.ones(3, requires_grad=True), np.ones(3)
    assert held(tensor).tensor.data_ptr() == tensor.data_ptr()
    held(array)[0] = 5
    assert array[0] == 1
