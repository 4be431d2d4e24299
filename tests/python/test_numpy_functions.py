"""Each of NumPy's functions beside NumPy, over random shapes, strides, axes and kinds of input."""

import numpy as np
import pytest
import spotweld as sw
from array_strategies import DEVICES, DTYPES, EXTENTS, FLOATS, FORMS, NUMBERS, Pair, compare, pairs, shapes
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.lib.stride_tricks import sliding_window_view
from python_support import refused, same

FILLED = EXTENTS.filter(bool)


class Draw:
    """Draws the arguments of one call. Axes and shapes suit the first array."""

    def __init__(self, data):
        self.draw = data.draw
        self.shape = None

    def array(self, least=0, most=3, dtypes=DTYPES, *, nans=False, extents=EXTENTS, known=False):
        shape = self.draw(shapes(least, most, extents))
        self.shape = shape if self.shape is None else self.shape
        return self.shaped(shape, dtypes, nans, FORMS if known else [*FORMS, "unknown"])

    def shaped(self, shape, dtypes=DTYPES, nans=False, forms=FORMS):
        return self.draw(pairs(tuple(shape), dtypes, nans, forms))

    def like(self, dtypes=DTYPES, nans=False):
        return self.shaped(self.shape, dtypes, nans)

    def broadcast(self, dtypes=DTYPES, nans=False):
        kept = self.shape[self.int(0, len(self.shape)) :]
        return self.shaped([self.one(extent, extent, 1) for extent in kept], dtypes, nans)

    def mask(self):
        return self.broadcast(st.just("?"))

    def int(self, low, high):
        return self.draw(st.integers(low, high))

    def one(self, *options):
        return self.draw(st.sampled_from(options))

    def flag(self):
        return self.one(False, True)

    def axis(self, more=0):
        count = len(self.shape) + more
        return self.int(-count, count - 1)

    def axis_or_none(self):
        return self.axis() if self.shape and self.int(0, 3) < 3 else None

    def order(self):
        return tuple(self.draw(st.permutations(range(len(self.shape)))))

    def axes(self):
        return self.order()[: self.int(0, len(self.shape))] if self.flag() else self.axis_or_none()

    def indices(self, extent, shape=None):
        shape = self.draw(shapes(0, 2)) if shape is None else shape
        return np.random.default_rng(self.int(0, 9)).integers(-extent, max(extent, 1), shape)

    def maybe_lazy(self, array):
        return Pair(array, "C", self.one("stored", "computed")) if self.flag() else array


def reduction(function, dtypes=DTYPES, **options):
    return lambda d: (
        lambda a, axis, keepdims: function(a, axis=axis, keepdims=keepdims),
        d.array(dtypes=dtypes, nans=True, **options),
        d.axis_or_none() if "arg" in function.__name__ else d.axes(),
        d.flag(),
    )


def masked(function, **named):
    return lambda d: (
        lambda a, axis, where: function(a, axis=axis, where=where, **named),
        d.array(known=True),
        d.axes(),
        d.mask(),
    )


def plain(function, least=0, most=3, **options):
    return lambda d: (function, d.array(least, most, **options))


def on_axis(function, least=1, **options):
    return lambda d: (lambda a, axis: function(a, axis=axis), d.array(least, **options), d.axis())


def on_any_axis(function, **options):
    return lambda d: (lambda a, axis: function(a, axis=axis), d.array(**options), d.axis_or_none())


def joined(function, least=0):
    return lambda d: (function, [d.array(least, known=True), *(d.like() for _ in range(d.one(1, 0, 2, 9)))])


def two(function, least=0, most=3, **options):
    return lambda d: (function, d.array(least, most, **options), d.array(least, most, **options))


def quantile(function, whole):
    return lambda d: (
        lambda a, q, axis, method, keepdims: function(a, q, axis, method=method, keepdims=keepdims),
        d.array(1, dtypes=NUMBERS, nans=True, extents=FILLED),
        d.one(0.25 * whole, whole, 0, [0.125 * whole, 0.75 * whole], np.arange(6).reshape(2, 3) / 8 * whole),
        d.axis_or_none(),
        d.one("linear", "lower", "higher", "nearest", "midpoint"),
        d.flag(),
    )


def concatenate(d):
    first, axis = d.array(1, known=True), d.axis()
    others = [list(d.shape) for _ in range(d.one(1, 2, 0, 9))]
    for shape in others:
        shape[axis] = d.draw(EXTENTS)
    return np.concatenate, [first, *map(d.shaped, others)], d.one(axis, axis, None)


def product(function, least=1):
    def make(d):
        left = d.array(least, known=d.flag())
        right = d.one((), (d.draw(EXTENTS),))
        batch = d.one((), d.shape[:-2]) if right else ()
        return function, left, d.shaped((*batch, d.shape[-1], *right))

    return make


def tensordot(d):
    left, order = d.array(known=True), d.order()
    axes = order[: d.int(0, len(order))]
    right = d.shaped((d.draw(EXTENTS), *(d.shape[axis] for axis in axes)))
    return np.tensordot, left, right, (axes, tuple(range(1, 1 + len(axes))))


SUBSCRIPTS = (
    "ij,jk ij,jk->ki ij,ij->i i,i i,j ii->i ii ij->ji ijk->j bij,bjk->bik ij,jk,kl->il ij,j ijk,ik->ij "
    "...j,jk->...k ...i,...i->... iji,jk->k ijk,jkl->il ,i->i ij,kl->i ji"
)


def einsum(d):
    subscripts = d.one(*SUBSCRIPTS.split())
    extents = {label: d.draw(EXTENTS.filter(lambda extent: extent < 12)) for label in "bijkl"}
    texts = subscripts.partition("->")[0].replace("...", d.one("", "b")).split(",")
    return np.einsum, subscripts, *(d.shaped([extents[label] for label in text], NUMBERS) for text in texts)


def take(d):
    array, axis = d.array(1, extents=FILLED), d.axis()
    mode = d.one("raise", "wrap", "clip")
    return (
        lambda a, at: np.take(a, at, axis, mode=mode),
        array,
        d.maybe_lazy(d.indices(d.shape[axis] + (mode != "raise"))),
    )


def take_along_axis(d):
    array, axis = d.array(1, extents=FILLED, known=True), d.axis()
    shape = [d.one(extent, 1) for extent in d.shape]
    shape[axis] = d.draw(EXTENTS)
    return np.take_along_axis, array, d.maybe_lazy(d.indices(d.shape[axis], shape)), axis


def advanced_key(d, shape):
    common, key, axis = d.draw(shapes(1, 2)), [], 0
    while axis < len(shape):
        kind = d.one("array", "slice", "integer", "array", "new", "mask", "rest")
        if kind == "rest":
            return (*key, ...)
        if kind == "mask" and not any(isinstance(part, np.ndarray) for part in key):
            width = d.int(1, len(shape) - axis)
            return (*key, np.random.default_rng(d.int(0, 9)).random(shape[axis : axis + width]) < 0.5)
        extent = shape[axis]
        key.append(
            None
            if kind == "new"
            else d.indices(extent, d.one(common, common[-1:], (1,)))
            if kind == "array"
            else d.int(-extent, extent - 1)
            if kind == "integer"
            else d.draw(st.slices(extent))
        )
        axis += kind != "new"
    return tuple(key)


def index_by_arrays(d):
    array = d.array(1, 4, extents=FILLED)
    key = advanced_key(d, d.shape)
    return (
        lambda a, key: a[key],
        array,
        tuple(
            d.maybe_lazy(part)
            if isinstance(part, np.ndarray) and (part.dtype != bool or len(key) == 1)
            else part
            for part in key
        ),
    )


def changing(change):
    def changed(a, *arguments):
        a = a.copy()
        change(a, *arguments)
        return a

    return changed


def assign_by_arrays(d):
    array = d.array(1, dtypes=NUMBERS, extents=FILLED)
    key = advanced_key(d, d.shape)
    d.shape = array.eager[key].shape
    return changing(lambda a, values: a.__setitem__(key, values)), array, d.one(d.broadcast(NUMBERS), 7)


def assign_by_mask(d):
    array = d.array(1, dtypes=NUMBERS, known=True)
    first = d.int(0, len(d.shape) - 1)
    last = d.int(first + 1, len(d.shape))
    before = (...,) if last == len(d.shape) and d.flag() else (slice(None),) * first
    return (
        changing(lambda a, mask: a.__setitem__((*before, mask), 7)),
        array,
        d.shaped(d.shape[first:last], st.just("?")),
    )


def at(ufunc):
    def make(d):
        array = d.array(1, dtypes=FLOATS, extents=FILLED, known=True)
        indices = d.indices(d.shape[0])
        d.shape = array.eager[indices].shape
        # NumPy reads outside values that it must broadcast to several axes of indices.
        return changing(ufunc.at), array, d.maybe_lazy(indices), d.one(d.like(st.just("f4")), 2)

    return make


def pad(d):
    array = d.array(1, known=True)
    widths = d.one(d.int(0, 2), (d.int(0, 5), d.int(0, 12)), [(axis, 1) for axis in range(len(d.shape))])
    mode = d.one("constant", "edge", "wrap", "reflect", "symmetric")
    named = {"constant_values": d.one(0, (1, 2))} if mode == "constant" else {}
    return lambda a: np.pad(a, widths, mode, **named), array


def repeat(d):
    array, axis = d.array(1), d.axis()
    counts = abs(d.indices(3, d.shape[axis]))
    takes_lazy_counts = axis % len(d.shape) == 0 and 0 not in d.shape[1:]
    return (
        np.repeat,
        array,
        d.one(d.int(0, 3), counts, d.maybe_lazy(counts) if takes_lazy_counts else 2),
        axis,
    )


def histogram(d):
    array, bins = (
        d.array(dtypes=NUMBERS, nans=d.flag(), known=True),
        d.one(4, 1, 7, [-2, 0, 0, 1, 3], [-0.5, 2.5]),
    )
    bounds, density = d.one(None, (-2, 2), (0.5, 0.5)), d.one(False, False, True)
    return (
        lambda a, weights: np.histogram(a, bins, bounds, density, weights),
        array,
        d.one(None, d.like(FLOATS)),
    )


def average(d):
    array, axis = d.array(1, dtypes=NUMBERS, known=True, extents=FILLED), d.axis()
    weights = d.one(d.like(NUMBERS), d.shaped([d.shape[axis]], NUMBERS))
    return (
        lambda a, w, keepdims: np.average(a, axis, abs(w) + 1, True, keepdims=keepdims),
        array,
        weights,
        d.flag(),
    )


def into(function):
    """Gives what is written to `out`."""

    def written(a, *arguments):
        out = np.zeros_like(function(a, *arguments))
        assert function(a, *arguments, out=out) is out
        return out

    return written


def names(text):
    return [getattr(np, name) for name in text.split()]


CASES = {
    **{
        function.__name__: reduction(function)
        for function in names(
            "sum prod min max argmin argmax any all mean var std count_nonzero nansum nanprod nanmin nanmax "
            "nanargmin nanargmax nanmean nanvar nanstd"
        )
    },
    **{
        function.__name__: reduction(function, NUMBERS, extents=FILLED)
        for function in names("ptp median nanmedian")
    },
    **{f"{function.__name__}, where": masked(function) for function in names("sum prod any all mean var")},
    **{f"{function.__name__}, initial": masked(function, initial=1) for function in names("sum min max")},
    **{function.__name__: quantile(function, 1) for function in names("quantile nanquantile")},
    **{function.__name__: quantile(function, 100) for function in names("percentile nanpercentile")},
    **{
        function.__name__: on_any_axis(function, nans=True)
        for function in names("cumsum cumprod nancumsum nancumprod sort flip")
    },
    **{
        f"{ufunc.__name__}.{method}": on_axis(getattr(ufunc, method), nans=True)
        for ufunc in names("add multiply minimum maximum")
        for method in ("reduce", "accumulate")
    },
    **{f"{ufunc.__name__}.at": at(ufunc) for ufunc in names("add subtract maximum")},
    **{
        function.__name__: plain(function, nans=True)
        for function in names(
            "ravel copy transpose squeeze atleast_1d atleast_2d atleast_3d flipud fliplr matrix_transpose "
            "zeros_like ones_like nan_to_num flatnonzero nonzero real imag isposinf isneginf"
        )
    },
    **{function.__name__: plain(function, 1, nans=True) for function in names("argwhere")},
    **{function.__name__: plain(function, dtypes=FLOATS, nans=True) for function in names("modf frexp fix")},
    **{function.__name__: joined(function) for function in names("hstack vstack dstack column_stack")},
    **{function.__name__: two(function, 0, 2) for function in names("outer kron append")},
    **{function.__name__: two(function, 1, 2) for function in names("isin union1d intersect1d setdiff1d")},
    **{function.__name__: product(function) for function in names("matmul dot")},
    **{
        function.__name__: lambda d, function=function: (function, d.array(1, 3), d.int(-3, 3))
        for function in names("tril triu diag diagonal trace")
    },
    "argsort": on_any_axis(lambda a, axis: np.argsort(a, axis, stable=True), nans=True),
    "lexsort": lambda d: (
        lambda a, b, axis: np.lexsort((a, b), axis),
        d.array(1, nans=True, known=True),
        d.like(),
        d.axis(),
    ),
    "block": lambda d: (lambda a, b: np.block([[a, b], [b, a]]), d.array(known=True), d.like()),
    "sinc": lambda d: (lambda a: np.sinc(a / 7), d.array(dtypes=st.just("f8"), nans=True)),
    "nbytes": lambda d: (lambda a: np.zeros_like(a, "i8") + a.nbytes, d.array(known=True)),
    "partition": lambda d: (lambda a: np.partition(a, 1)[..., 1], d.array(1)),
    "cumulative_sum": on_axis(lambda a, axis: np.cumulative_sum(a, axis=axis, include_initial=True)),
    "fmax.reduce": on_axis(np.fmax.reduce, nans=True),
    "unstack": on_axis(np.unstack),
    "unique": plain(lambda a: np.unique(a, True, True, True), 1, nans=True),
    "average": average,
    "histogram": histogram,
    "bincount": lambda d: (
        lambda a, w: np.bincount(abs(a), w, 2),
        d.array(1, 1, st.just("i8"), extents=FILLED),
        d.like(FLOATS),
    ),
    "cov": lambda d: (
        lambda a, rowvar: np.cov(a, rowvar=rowvar),
        d.array(1, 2, NUMBERS, extents=EXTENTS.filter(lambda n: n > 1)),
        d.flag(),
    ),
    "corrcoef": plain(
        lambda a: np.corrcoef(a + np.arange(a.shape[1]) * 8),
        2,
        2,
        dtypes=NUMBERS,
        extents=EXTENTS.filter(lambda n: n > 1),
    ),
    "searchsorted": lambda d: (
        lambda a, v, side: np.searchsorted(np.sort(a), v, side),
        d.array(1, 1, nans=True),
        d.array(nans=True),
        d.one("left", "right"),
    ),
    "digitize": lambda d: (
        np.digitize,
        d.array(nans=True),
        d.maybe_lazy(np.array([-2, 0, 0, 1.5])[:: d.one(1, -1)]),
        d.flag(),
    ),
    "interp": lambda d: (
        np.interp,
        d.array(nans=True),
        d.maybe_lazy(np.array([-2, 0, 0.5, 2])),
        d.shaped([4]),
        d.one(None, 9),
    ),
    "reshape": lambda d: (
        lambda a, shape, order: np.reshape(a, shape, order=order),
        d.array(),
        d.one((-1,), d.shape[::-1], (-1, *d.shape[:1]), (1, *d.shape)),
        d.one("C", "F"),
    ),
    "permute_dims": lambda d: (np.permute_dims, d.array(), d.order()),
    "moveaxis": lambda d: (np.moveaxis, d.array(1, 4), d.order()[:2], d.order()[:2]),
    "swapaxes": lambda d: (np.swapaxes, d.array(1), d.axis(), d.axis()),
    "expand_dims": lambda d: (np.expand_dims, d.array(), d.one(d.axis(1), (0, -1))),
    "rot90": lambda d: (np.rot90, d.array(2), d.int(-4, 4), d.order()[:2]),
    "broadcast_to": lambda d: (
        np.broadcast_to,
        d.array(known=True),
        (d.draw(EXTENTS), *(n if n != 1 else 9 for n in d.shape)),
    ),
    "broadcast_arrays": lambda d: (np.broadcast_arrays, d.array(), d.broadcast()),
    "sliding_window_view": lambda d: (sliding_window_view, d.array(1), d.one(2, 1, 3, 9), d.axis()),
    "sliding_window_view, all axes": lambda d: (sliding_window_view, d.array(1, 2), (2,) * len(d.shape)),
    "split": lambda d: (
        d.one(np.split, np.array_split),
        d.array(1),
        d.one(2, 3, 1, [1, 3], [5, -1]),
        d.axis(),
    ),
    "hsplit and kin": lambda d: (d.one(np.hsplit, np.vsplit, np.dsplit), d.array(1), d.one([1], 3)),
    "meshgrid": lambda d: (
        lambda arrays, sparse, indexing: np.meshgrid(*arrays, sparse=sparse, indexing=indexing),
        [d.array(1, 1) for _ in range(d.int(1, 3))],
        d.flag(),
        d.one("xy", "ij"),
    ),
    "concatenate": concatenate,
    "concatenate, of any length": lambda d: (np.concatenate, [d.array(1, 1), d.array(1, 1)]),
    "stack": lambda d: (np.stack, joined(np.stack)(d)[1], d.axis(1)),
    "roll": lambda d: (np.roll, d.array(1), d.int(-12, 12), d.one(d.axis_or_none(), d.order())),
    "pad": pad,
    "tile": lambda d: (np.tile, d.array(0, 2), d.one(2, (3, 1), (2, 1, 2), 0)),
    "repeat": repeat,
    "delete": lambda d: (np.delete, d.array(1), d.one(0, [-1, 1], slice(1, None, 2)), d.axis_or_none()),
    "diff": lambda d: (np.diff, d.array(1), d.int(0, 3), d.axis()),
    "diff, with ends": lambda d: (
        lambda a, axis, b: np.diff(a, 1, axis, prepend=0, append=b),
        d.array(1, known=True),
        d.axis(),
        d.like(),
    ),
    "gradient": lambda d: (
        lambda a, axis: np.gradient(a, 0.5, axis=axis),
        d.array(1, dtypes=NUMBERS),
        d.axis_or_none(),
    ),
    "trapezoid": on_axis(np.trapezoid, dtypes=NUMBERS),
    "convolve": lambda d: (
        d.one(np.convolve, np.correlate),
        d.array(1, 1, NUMBERS),
        d.array(1, 1, NUMBERS),
        d.one("full", "same", "valid"),
    ),
    "basic indexing": lambda d: (
        lambda a, key: a[key],
        d.array(0, 4),
        d.draw(hnp.basic_indices(d.shape, allow_newaxis=True)),
    ),
    "indexing by arrays": index_by_arrays,
    "assignment by arrays": assign_by_arrays,
    "assignment by a mask of some axes": assign_by_mask,
    "unpacking": plain(lambda a: [*a], 2, known=True),
    "methods' options": lambda d: (
        lambda a, mask: (
            a.max(0, initial=1, where=mask),
            a.copy("F"),
            a.flatten("F"),
            a.argsort(kind="stable"),
        ),
        d.array(1, known=True),
        d.mask(),
    ),
    "take": take,
    "take_along_axis": take_along_axis,
    "put_along_axis": lambda d: (
        changing(lambda a, at, axis: np.put_along_axis(a, at, 1, axis)),
        *take_along_axis(d)[1:],
    ),
    "put": lambda d: (
        changing(np.put),
        d.array(1, dtypes=NUMBERS, extents=FILLED),
        d.indices(d.shape[0]),
        d.one(5, [5, 6]),
    ),
    "putmask": lambda d: (
        changing(np.putmask),
        d.array(1, dtypes=NUMBERS),
        d.like(st.just("?")),
        d.one(5, [5, 6]),
    ),
    "copyto": lambda d: (
        changing(lambda a, b, mask: np.copyto(a, b, where=mask)),
        d.array(1, known=True),
        d.broadcast(),
        d.one(True, d.mask()),
    ),
    "fill": lambda d: (changing(lambda a: a.fill(1)), d.array(1)),
    "fill_diagonal": lambda d: (changing(np.fill_diagonal), d.array(2, dtypes=NUMBERS), d.one(5, [5, 6])),
    "compress": lambda d: (
        np.compress,
        np.array([True, False, True]),
        d.array(1, extents=FILLED),
        d.axis_or_none(),
    ),
    "extract": lambda d: (lambda a: np.extract(a > 0, a), d.array(1)),
    "unravel_index": lambda d: (
        lambda a: np.unravel_index(a + 3, (2, 1, 4)),
        d.array(1, 2, st.just("i8"), extents=FILLED),
    ),
    "full_like": lambda d: (np.full_like, d.array(), d.one(1.5, 3), d.one(None, "f4", "i2")),
    "where": lambda d: (np.where, d.array(known=True), d.broadcast(), d.one(d.broadcast(), 1, 0.5)),
    "select": lambda d: (
        lambda a, b: np.select([a > 1, a < 0], [a, b], 1),
        d.array(known=True),
        d.broadcast(),
    ),
    "clip": lambda d: (
        np.clip,
        d.array(dtypes=NUMBERS, nans=True, known=True),
        d.one(None, -1, d.broadcast(NUMBERS)),
        2,
    ),
    "round": lambda d: (lambda a, digits: np.round(a * 1.25, digits), d.array(), d.int(-1, 1)),
    "isclose": lambda d: (
        lambda a, b, nan: (np.isclose(a, b, 0.4, 0, nan), np.allclose(a, b, 0, 5, nan)),
        d.array(nans=True, known=True),
        d.broadcast(nans=True),
        d.flag(),
    ),
    "array_equal": lambda d: (
        lambda a, b: np.array_equal(a, b, True),
        a := d.array(nans=True, known=True),
        d.one(a, d.broadcast()),
    ),
    "polyval": lambda d: (np.polyval, d.shaped([3], NUMBERS), d.array(dtypes=NUMBERS)),
    "linspace": lambda d: (
        np.linspace,
        d.array(0, 2, NUMBERS, known=True),
        d.one(5, d.like(NUMBERS)),
        d.one(5, 0, 1, 12),
        d.flag(),
    ),
    "arithmetic": lambda d: (lambda a, b, c: a * b + c, d.array(known=True), d.broadcast(), d.like()),
    "divmod": lambda d: (np.divmod, d.array(dtypes=NUMBERS, known=True), d.broadcast(NUMBERS)),
    "subtract.outer": two(np.subtract.outer, 0, 2),
    "a ufunc, where": lambda d: (
        lambda a, mask: np.add(a, a, out=np.ones_like(a), where=mask),
        d.array(1, known=True),
        d.mask(),
    ),
    "sum, out": lambda d: (into(np.sum), d.array(2, known=True), d.axis()),
    "matmul, out": product(into(np.matmul), 2),
    "tensordot": tensordot,
    "einsum": einsum,
    "inner": lambda d: (np.inner, d.array(1), d.shaped(d.one((), (3,), (9,)) + d.shape[-1:])),
    "vecdot": lambda d: (
        lambda a, b, axis: np.vecdot(a, b, axis=axis),
        d.array(1, known=True),
        d.like(),
        d.axis(),
    ),
    "vdot": lambda d: (np.vdot, d.array(), d.like()),
    "matvec": lambda d: (np.matvec, d.array(2), d.shaped(d.shape[-1:])),
    "vecmat": lambda d: (lambda a, v: np.vecmat(v, a), d.array(2, known=True), d.shaped(d.shape[-2:-1])),
    "cross": lambda d: (np.cross, d.shaped((*d.draw(shapes(0, 2)), 3), NUMBERS), d.shaped([3], NUMBERS)),
    "norm": lambda d: (
        np.linalg.norm,
        d.array(1),
        d.one(None, 1, 2, 3, 0, np.inf, -np.inf),
        d.axis(),
        d.flag(),
    ),
    "norm of a matrix": lambda d: (
        np.linalg.norm,
        d.array(2, extents=FILLED),
        d.one(None, "fro", 1, -1, np.inf),
        d.order()[:2],
        d.flag(),
    ),
    "vector_norm": reduction(np.linalg.vector_norm),
}


@pytest.mark.parametrize("name", CASES)
@given(data=st.data())
def test_a_function_gives_what_numpys_does(name, data):
    function, *arguments = CASES[name](Draw(data))
    compare(function, arguments, data.draw(DEVICES))


# Long and short axes are scheduled in different ways.
LARGE_SHAPES = [(300, 260), (3, 23_000), (23_000, 3), (40, 2000), (37, 50, 41), (2, 1100, 33), (700, 12, 9)]
LARGE_CASES = (
    "sum max argmin any mean nanmax cumsum sort median arithmetic concatenate roll pad diff take matmul "
    "reshape permute_dims where"
)


class LargeDraw(Draw):
    def array(self, least=0, most=3, dtypes=DTYPES, *, nans=False, extents=None, known=False):
        self.shape = self.one(*LARGE_SHAPES)
        return self.shaped(self.shape, dtypes, nans and self.flag(), FORMS if known else [*FORMS, "unknown"])


@pytest.mark.parametrize("name", LARGE_CASES.split())
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_a_function_of_a_large_array(name, data):
    function, *arguments = CASES[name](LargeDraw(data))
    compare(function, arguments, "cpu")


@pytest.mark.parametrize("kind", ["random", "sorted", "few values", "periodic"])
def test_a_quantile_of_many_numbers_is_selected_exactly(kind):
    """The periodic numbers mislead the sample, which takes each 31st."""
    numbers = np.random.default_rng(0).normal(size=30_000)
    numbers = {
        "sorted": np.sort(numbers),
        "few values": numbers.round(),
        "periodic": numbers + 100 * (np.arange(30_000) % 31 == 0),
    }.get(kind, numbers)
    for q in (0.0, 0.001, 0.37, 0.5, 0.999, 1.0):
        np.testing.assert_allclose(
            np.quantile(sw.lazy(numbers), q).evaluate(), np.quantile(numbers, q), 1e-14
        )
    same(np.median(sw.lazy(numbers.reshape(10, -1)), 1), np.median(numbers.reshape(10, -1), 1))


def test_statistics_on_every_back_end(device):
    numbers = np.random.default_rng(1).normal(size=3001)
    for function in (
        np.median,
        lambda a: np.histogram(a, 50)[0],
        lambda a: np.histogram(a, [-9, -1, 0, 0.1, 2])[0],
        lambda a: np.searchsorted(np.linspace(-2, 2, 99), a),
    ):
        same(function(sw.lazy(numbers)), function(numbers))


def test_a_long_convolution():
    signal, kernel = np.arange(99) % 7, np.arange(40) % 5
    same(np.convolve(sw.lazy(signal), kernel, "same"), np.convolve(signal, kernel, "same"))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_extremes_that_skip_nans_keep_infinities(dtype):
    rows = np.array([[np.nan, np.inf], [-np.inf, -np.nan], [-2, -1], [np.nan, np.nan]], dtype)
    same(np.nanmax(sw.lazy(rows), 1), np.fmax.reduce(rows, 1))
    same(np.nanmin(sw.lazy(rows), 1), np.fmin.reduce(rows, 1))


def test_statistics_skip_nulls():
    x = sw.lazy([4.0, None, 1, np.nan, 2])
    same(np.nanmedian(x), 2.0)
    same(np.nanmax(x), 4.0)
    same(np.median(x[:3]), 2.5)
    same(np.histogram(x[:3], 3)[0], [1, 0, 1])


@pytest.mark.parametrize(
    ("call", "builtin", "message"),
    [
        (lambda x: np.quantile(x, 2), ValueError, "quantile: q must be from 0 to 1"),
        (lambda x: np.quantile(x, x[0, 2]), ValueError, "fraction 2.* is outside"),
        (lambda x: np.quantile(x, 0.5, method="hazen"), ValueError, "'method' must be one of"),
        (lambda x: np.histogram(x, [2, 1])[0], ValueError, "must not fall"),
        (lambda x: np.histogram(x, [])[0], ValueError, "two or more"),
        (lambda x: np.histogram(x / 0)[0], ValueError, "not finite"),
        (lambda x: np.repeat(x, x[0, :2] - 1, 0), ValueError, "repeat: a count is -1"),
        (lambda x: np.stack([x, x.T]), ValueError, r"stack: the shapes \(2, 3\) and \(3, 2\) differ"),
        (lambda x: np.flip(x, 2), IndexError, "flip: axis 2 is outside 2 axes"),
        (lambda x: np.einsum("ij,jk", x), ValueError, "names 2 operands"),
        (lambda x: np.einsum("ij->k", x), ValueError, "must name axes"),
        (lambda x: np.pad(x, 1, "mean"), ValueError, "mode is 'mean'"),
        (lambda x: np.add.at(np.zeros(9), x, 1), TypeError, "evaluate them first"),
    ],
)
def test_a_bad_call_is_refused(call, builtin, message):
    with refused(builtin, message):
        call(sw.lazy(np.arange(6).reshape(2, 3))).evaluate()
