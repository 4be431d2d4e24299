"""Arrays that change, and views that share those changes.

A term never changes, so an assignment gives its array a new one. A view knows how to read itself from
its base, and how to write itself back.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._core import Tensor, Type, Value
from .._interchange.exchange import Exported
from .._terms import Term, known
from ..errors import InvalidValueError

_FAR = 2**50

Read = Callable[[Tensor], Tensor]
Write = Callable[[Tensor, Tensor], Tensor]
"""Gives a base, from that as it was and what its view is to be."""


@dataclass(slots=True)
class _Link:
    base: "Viewable"
    root: "Viewable"
    read: Read
    write: Write | None
    key: object
    changes: int
    """Those of the root that the view has seen."""


class Viewable(Exported):
    _link: _Link | None = None
    _changes = 0
    _strides: Sequence[int] | None = None
    """Those that it would have in NumPy, in elements. They say which reshapes are views."""

    @classmethod
    def of(cls, term: Term) -> Self:
        """For the package's own use."""
        made = object.__new__(cls)
        made._value = term
        return made

    @property
    def _term(self) -> Term:
        link = self._link
        if link is not None and link.changes != link.root._changes:
            for view, own in reversed(self._links()):
                view._value, own.changes = Term.of(own.read(own.base._value.tensor)), own.root._changes
        return self._value

    def _links(self) -> list[tuple["Viewable", _Link]]:
        """From this view up to one of the root."""
        links: list[tuple[Viewable, _Link]] = []
        view: Viewable = self
        while view._link is not None:
            links.append((view, view._link))
            view = view._link.base
        return links

    def _root(self) -> "Viewable":
        return self if self._link is None else self._link.root

    def _view(self, read: Read, write: Write | None = None, key: tuple[Any, ...] | None = None) -> Self:
        """With no `write`, it is read-only. As in NumPy, one element is a copy, unless its key has `...`."""
        view = self.of(Term.of(read(self._term.tensor)))
        if self._shape and (view._shape or any(part is ... for part in key or ())):
            root = self._root()
            view._link = _Link(self, root, read, write, key, root._changes)
        return view

    def _replace(self, tensor: Tensor) -> None:
        links = self._links()
        root = self._root()
        for _, link in links:
            if link.write is None:
                raise InvalidValueError("assign: this view is read-only; copy() gives an array that is not")
            tensor = link.write(link.base._term.tensor, tensor)
        if len(root._shape) > 1 and None not in root._shape:
            root._strides = root._numpy_strides()
        root._value, root._recipe = Term.of(tensor), None
        root._changes += 1

    def _is_view(self, base: "Viewable", key: Any) -> bool:
        return self._link is not None and self._link.base is base and self._link.key == key

    def _numpy_strides(self) -> Sequence[int]:
        links = self._links()
        root = self._root()
        shape = known("reshape", root._shape)
        if root._strides is None:
            order = root._value.tensor.computed_order()
            packed = Tensor.positions([shape[axis] for axis in order])
            layout = packed.transpose([order.index(axis) for axis in range(len(order))])
        else:
            anywhere = Value.view(Type("bool"), np.broadcast_to(False, 2 * _FAR))
            layout = Tensor.strided(anywhere, _FAR, shape, root._strides)
        for _, link in reversed(links):
            layout = link.read(layout)
        return layout.strides

    def __copy__(self) -> Self:
        twin = self.of(self._term)
        vars(twin).update(vars(self), _link=None, _strides=None)
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()
