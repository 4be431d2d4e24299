"""From ids to positions."""

from typing import Any

from . import _core
from ._array import Array
from ._context import computed, current_context
from ._core import Node
from ._interchange.inputs import array_term, retyped_if_blank
from ._terms import Term, text, vector_of
from ._types import AnyArray, choice

_MISSING = {word: word for word in ("mark", "error", "drop")}


class Indexer:
    """An index of distinct integers, strings, times or decimals. It is built now, for any thread.

    It stands wherever keys are wanted, and the class itself is an `index_factory` for SOMA.
    """

    def __init__(self, keys: Any) -> None:
        self._context = current_context()
        self._node = _core.index(keys_of("Indexer", keys).node, self._context._core)

    def __len__(self) -> int:
        return len(self._node.data() or ())

    def get_indexer(self, ids: Any) -> AnyArray:
        """Each id's position among the keys, and -1 where it is absent or null, as in pandas."""
        positions: AnyArray = reindex(self, ids).evaluate(context=self._context)
        return positions

    def __repr__(self) -> str:
        return f"<Indexer of {len(self)} keys>"

    def __reduce__(self) -> tuple[Any, ...]:
        keys = computed(_core.apply("tovec", self._node).field(0))
        return Indexer, (Array(Node(keys), (len(self),)),)


def keys_of(operation: str, keys: Any) -> Term:
    """An array of keys or their index, and how many they are."""
    if isinstance(keys, Indexer):
        return Term(keys._node, (len(keys),))
    found = array_term(keys)
    return Term(vector_of(operation, found), found.shape[:1])


def id_type(ids: Node) -> str:
    kind = ids.type.key if ids.type.is_dictionary else ids.type.element.non_null
    return str(kind) if kind.is_string or kind.is_logical else "i64"


def none_like(ids: Node) -> Node:
    """No ids, of a type that can be sought among those."""
    return text(f"[]: vec[{id_type(ids)}]")


def reindex(keys: Any, ids: Any, missing: str = "mark") -> Array:
    """Each id's position among `keys`, which are distinct, or are an `Indexer`.

    For an id that is absent or null, `missing` is "mark" to give -1, "error" to raise KeyError, or "drop".
    Indexing a lazy value with that -1 is an error.
    """
    among, sought = keys_of("reindex", keys), keys_of("reindex", ids)
    ids_node = retyped_if_blank(sought, id_type(among.node))
    keys_node = none_like(ids_node) if among.shape == (0,) else among.node
    positions = _core.apply("reindex", keys_node, ids_node, choice("missing", missing, _MISSING))
    return Array(positions, (None,) if missing == "drop" else sought.shape)
