"""Assignment, `+=`, views and copies change lazy arrays as they do NumPy's."""

import copy
import operator
import sys

import numpy as np
import pytest
import spotweld as sw
from array_strategies import DEVICES, EXTENTS, LAYOUTS, expect_alike, pairs, shapes, values
from hypothesis import note, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from numpy.lib.stride_tricks import sliding_window_view
from python_support import refused, same

# Whether each gives a view or a copy is NumPy's to say.
DERIVATIONS = {
    "itself": lambda a: np.asanyarray(a, like=a),
    "T": lambda a: a.T,
    "reshape": lambda a: a.reshape(-1),
    "reshape to rows": lambda a: a.reshape(a.shape[0], 1, -1),
    "reshape in Fortran's order": lambda a: a.reshape(a.shape[::-1], order="F"),
    "ravel": np.ravel,
    "flatten": lambda a: a.flatten(),
    "copy": lambda a: a.copy(),
    "np.copy": np.copy,
    "astype": lambda a: a.astype(a.dtype, copy=False),
    "ones_like": np.ones_like,
    "flip": np.flip,
    "rot90": lambda a: np.rot90(np.atleast_2d(a)),
    "moveaxis": lambda a: np.moveaxis(a, 0, -1),
    "expand_dims": lambda a: np.expand_dims(a, -1),
    "squeeze": np.squeeze,
    "split": lambda a: np.array_split(a, 2, -1)[0],
    "diagonal": lambda a: np.atleast_2d(a).diagonal(),
    "windows": lambda a: sliding_window_view(a, 1, 0),
    "broadcast_to": lambda a: np.broadcast_to(a, (2, *a.shape)),
    "einsum": lambda a: np.einsum("i...->...i", a),
    "take": lambda a: a[[0, -1]],
    "roll": lambda a: np.roll(a, 0),
    "tile": lambda a: np.tile(a, 1),
    "repeat": lambda a: np.repeat(a, 1, 0),
    "pad": lambda a: np.pad(a, 0),
    "stack": lambda a: np.stack([a.ravel()]),
    "negative": lambda a: -a,
}
PLACES = st.integers(0, 99)


class Changes(RuleBasedStateMachine):
    """Each step is taken on NumPy's arrays and on lazy ones."""

    @initialize(data=st.data(), shape=shapes(1, 3, EXTENTS.filter(bool)))
    def start(self, data, shape):
        pair = data.draw(
            pairs(
                shape,
                st.just("i8"),
                layouts=[one for one in LAYOUTS if one != "broadcast"],
                forms=["stored", "lazy view"],
            )
        )
        note(f"state {pair}")
        self.data, self.original = pair.eager, pair.eager.copy()
        self.arrays, self.earlier = [(pair.twin(), pair.lazy)], []

    def chosen(self, place):
        return self.arrays[-1 - place % len(self.arrays)]

    def add(self, function, place):
        eager, lazy = (function(one) for one in self.chosen(place))
        if eager.ndim and 0 < eager.size < 700 and eager.ndim < 6:
            self.arrays.append((eager, lazy))

    def change(self, place, action, *others):
        eager, lazy = self.chosen(place)
        if not eager.flags.writeable:
            with refused(ValueError, "read-only"):
                action(lazy, *(other[1] for other in others))
            return
        action(eager, *(other[0] for other in others))
        action(lazy, *(other[1] for other in others))

    def operand(self, data, shape):
        """A number, new data, or a part of one of the arrays."""
        size, source = int(np.prod(shape)), self.chosen(data.draw(PLACES))
        if 0 < size <= source[0].size and data.draw(st.booleans()):
            return tuple(one.flatten()[-size:].reshape(shape) for one in source)
        given = (
            data.draw(st.integers(-3, 3))
            if data.draw(st.booleans())
            else values(shape[data.draw(st.integers(0, len(shape))) :], "i2", 0)
        )
        return given, given

    def key(self, data, place):
        eager = self.chosen(place)[0]
        basic = hnp.basic_indices(eager.shape, allow_newaxis=True)
        others = [values(eager.shape, "?", 1), values(eager.shape[:1], "?", 2), [-1, 0], (..., [0])]
        key = data.draw(basic | basic | st.sampled_from(others))
        note(f"state key {place} {key}")
        return key, eager[key].shape

    @rule(place=PLACES, name=st.sampled_from(sorted(DERIVATIONS)))
    def derive(self, place, name):
        note(f"state {name} {place}")
        self.add(DERIVATIONS[name], place)

    @rule(place=PLACES, data=st.data())
    def index(self, place, data):
        key = data.draw(hnp.basic_indices(self.chosen(place)[0].shape, allow_newaxis=True))
        note(f"state index {place} {key}")
        self.add(lambda a: a[key], place)

    @rule(place=PLACES, data=st.data())
    def assign(self, place, data):
        key, shape = self.key(data, place)
        self.change(place, lambda a, given: a.__setitem__(key, given), self.operand(data, shape))

    @rule(place=PLACES, data=st.data())
    def add_to_a_part(self, place, data):
        key, shape = self.key(data, place)

        def action(a, given):
            a[key] += given

        self.change(place, action, self.operand(data, shape))

    @rule(place=PLACES, data=st.data(), action=st.sampled_from([operator.iadd, operator.isub, operator.ixor]))
    def operate_in_place(self, place, data, action):
        self.change(place, action, self.operand(data, self.chosen(place)[0].shape))

    @rule(place=PLACES)
    def shift_onto_itself(self, place):
        self.change(place, lambda a: np.add(a[:-1], a[::-1][1:], out=a[1:]))

    @rule(place=PLACES)
    def build_on(self, place):
        self.earlier.append(tuple(one + 1 for one in self.chosen(place)))

    @rule(place=PLACES, device=DEVICES)
    def evaluate(self, place, device):
        eager, lazy = self.chosen(place)
        expect_alike(lazy, eager, device)

    def teardown(self):
        if hasattr(self, "arrays") and sys.exception() is None:
            for eager, lazy in self.arrays + self.earlier:
                expect_alike(lazy, eager, "interpreter")
            same(self.data, self.original)


TestChanges = Changes.TestCase
TestChanges.settings = settings(max_examples=settings().max_examples * 4, stateful_step_count=16)


def test_an_operation_in_place_keeps_the_type_and_the_shape():
    x = sw.lazy(np.int16([1, 2]))
    alias, twin = x, copy.copy(x)
    x += np.int64(1)
    same(alias, np.int16([2, 3]))
    same(twin, np.int16([1, 2]))
    with refused(TypeError, "convert the array with astype"):
        x += 0.5
    with refused(ValueError, "does not broadcast"):
        x += np.ones((2, 2), "i2")
    with refused(OverflowError, "assign"):
        x[0] = 2**20
    with refused(IndexError, "outside an axis of length 2"):
        x[2] = 0
    same(x, np.int16([2, 3]))


def test_assignment_before_the_length_is_known():
    array = np.arange(12.0).reshape(6, 2)
    x, expected = sw.lazy(array)[sw.lazy(array[:, 0]) > 2], array[2:].copy()
    for one in (x, expected):
        one[one > 9] = -1
        one[1:] += 10
        one[:, 0] = 0.5
        one[-1] = [7, 8]
    same(x, expected)


@pytest.mark.parametrize("shape", [(1,), (3, 1)])
def test_an_index_is_checked_on_an_axis_of_one_element(device, shape):
    with refused(IndexError, "outside an axis of length 1"):
        sw.lazy(np.zeros(shape))[..., [0, 2]].evaluate()


def test_a_field_is_a_copy():
    table = sw.zip(a=[1, 2], b=[3, 4])
    column = table["a"]
    column += 1
    same(table["a"], [1, 2])
    with refused(TypeError, "not a field"):
        table["a"] = column


def test_an_ellipsis_gives_a_view_of_one_element():
    def change(x):
        one, copy = x[1, 2, ...], x[1, 2]
        one += 10
        copy += 100
        x[1] *= 2
        x[0, 0] = one
        one[...] = -1
        x[0, 1, ...] += 7
        return x

    same(change(sw.lazy(np.arange(6).reshape(2, 3))).evaluate(), change(np.arange(6).reshape(2, 3)))
