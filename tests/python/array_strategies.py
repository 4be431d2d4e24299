"""Arrays in every layout, as NumPy's and as lazy ones, and a comparison of what a function gives of both."""

import warnings

import numpy as np
import pytest
import spotweld as sw
from hypothesis import note
from hypothesis import strategies as st

# Axes of up to 8 elements are unrolled, and longer ones are not.
EXTENTS = st.sampled_from([2, 3, 9, 4, 1, 11, 2, 3, 0, 17])
DTYPES = st.sampled_from(["f8", "i8", "f4", "i1", "u2", "?"])
NUMBERS = st.sampled_from(["f8", "i8", "f4", "i2"])
FLOATS = st.sampled_from(["f8", "f4"])
LAYOUTS = ["C", "F", "permuted", "backward", "stepped", "broadcast"]
FORMS = ["stored", "computed", "tabulated", "lazy view"]
DEVICES = st.sampled_from(["interpreter"] * 7 + ["cpu"])


def shapes(least=0, most=3, extents=EXTENTS):
    counts = st.sampled_from([count for count in (2, 3, 1, 4, 0) if least <= count <= most])
    return counts.flatmap(lambda count: st.tuples(*[extents] * count)).filter(
        lambda shape: np.prod(shape) < 700
    )


def values(shape, dtype, seed, has_nans=False):
    """Small and often equal, so that sums are exact and sorts meet ties."""
    generator = np.random.default_rng(seed)
    array = np.array(
        generator.integers(0 if dtype[0] in "u?" else -3, 2 if dtype == "?" else 4, shape), dtype
    )
    if has_nans and dtype[0] == "f":
        array[generator.random(shape) < 0.2] = np.nan
    return array


def laid_out(array, layout):
    """(memory, the function that gives the array as a view of that)."""
    if not array.ndim or layout == "C":
        return array, lambda memory: memory
    if layout in ("F", "permuted"):
        order = np.roll(range(array.ndim), 1) if layout == "permuted" else np.arange(array.ndim)[::-1]
        return array.transpose(order).copy(), lambda memory: memory.transpose(np.argsort(order))
    if layout == "backward":
        key = tuple(slice(None, None, (-1) ** (axis + 1)) for axis in range(array.ndim))
        return array[key].copy(), lambda memory: memory[key]
    if layout == "broadcast":
        return array[..., :1].copy(), lambda memory: np.broadcast_to(memory, array.shape)
    key = (slice(1, None, 2),) * array.ndim
    memory = np.ones([2 * extent + 1 for extent in array.shape], array.dtype)
    memory[key] = array
    return memory, lambda memory: memory[key]


def with_unknown_length(array):
    return sw.lazy(array)[sw.lazy(np.ones(len(array), bool))]


class Pair:
    """An array of NumPy's, and a lazy one with the same elements."""

    def __init__(self, array, layout, form):
        memory, view = laid_out(array, layout)
        self.eager, self.made_as = view(memory), (layout, form)
        self.twin = lambda: view(memory.copy())
        if form == "unknown" and array.ndim and 0 not in array.shape[1:]:
            self.lazy = with_unknown_length(self.eager)
        elif form == "computed":
            self.lazy = view(sw.lazy(memory.ravel()).map(lambda x: x).reshape(memory.shape))
        elif form == "tabulated":
            self.lazy = view(np.where(np.ones(memory.shape[-1:], bool), sw.lazy(memory), memory))
        else:
            self.lazy = view(sw.lazy(memory)) if form == "lazy view" else sw.lazy(self.eager)

    def __repr__(self):
        return f"Pair({self.eager.shape}, {self.eager.dtype}, {self.made_as})"


@st.composite
def pairs(draw, shape, dtypes=DTYPES, has_nans=False, forms=FORMS, layouts=LAYOUTS):
    array = values(shape, draw(dtypes), draw(st.integers(0, 99)), has_nans)
    return Pair(array, draw(st.sampled_from(layouts)), draw(st.sampled_from(forms)))


def side(argument, name):
    if isinstance(argument, list | tuple):
        return type(argument)(side(one, name) for one in argument)
    return getattr(argument, name) if isinstance(argument, Pair) else argument


def expect_alike(ours, expected, device):
    if isinstance(expected, list | tuple) and not isinstance(ours, sw.Array):
        for one, other in zip(ours, expected, strict=True):
            expect_alike(one, other, device)
        return
    assert isinstance(ours, sw.Array)
    found, expected = np.asarray(ours.evaluate(device=device)), np.asarray(expected)
    assert all(extent in (None, actual) for extent, actual in zip(ours.shape, expected.shape, strict=True))
    assert ours.dtype == expected.dtype
    if expected.dtype.kind == "f":
        slack = 200 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(found, expected, rtol=slack, atol=slack, strict=True)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def evaluate_all(result):
    return [
        one.evaluate(device="interpreter")
        for one in (result if isinstance(result, list | tuple) else [result])
    ]


def compare(function, arguments, device):
    """Ours gives what NumPy does, or is refused where that is. An unknown length may be refused too."""
    note(f"ARGUMENTS on {device}: {arguments}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = function(*side(arguments, "eager"))
        except (TypeError, ValueError, IndexError):
            with pytest.raises(sw.Error):
                evaluate_all(function(*side(arguments, "lazy")))
            return
    try:
        expect_alike(function(*side(arguments, "lazy")), expected, device)
    except sw.errors.InvalidValueError as error:
        if "persist the array first" not in str(error) or "unknown" not in repr(arguments):
            raise
