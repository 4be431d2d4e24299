"""Shuffled batches of cells, for training."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._anndata.container import AnnData
from ._context import calling, current_context, takes_interrupts
from ._matrix import Csr
from ._results import decode
from ._types import AnyArray, integer
from .errors import InvalidValueError, TypeMismatchError

_STATE = ("epoch", "batch", "workers", "fingerprint")


class CellBatch(NamedTuple):
    """Some cells. Its arrays are its own, and may be kept or written to."""

    X: Any
    """A `Csr`, or if the loader is dense an array of two axes."""
    obs: dict[str, Any]
    """The values of the loader's columns."""
    codes: dict[str, AnyArray]
    """Of those that are categorical, the positions among `CellLoader.categories`, with -1 for null."""
    positions: AnyArray
    """Of the cells, in all the stores end to end."""


class CellLoader:
    """Batches of the cells of one AnnData or several. Each loop over it is an epoch, in another order.

    Blocks of `block_size` neighbouring cells are read in a random order, and mixed `buffer_size` cells at a
    time. Processes that differ in `rank` alone share out the cells, and so do a PyTorch DataLoader's workers.
    """

    def __init__(
        self,
        stores: AnnData | Sequence[AnnData],
        batch_size: int = 1024,
        *,
        obs: str | Sequence[str] = (),
        layer: str | None = None,
        dense: bool | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        block_size: int | None = None,
        buffer_size: int | None = None,
        prefetch: int = 2,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        self._stores: list[Any] = list(stores) if isinstance(stores, list | tuple) else [stores]
        for store in self._stores:
            if not isinstance(store, AnnData):
                kind = type(store)
                raise TypeMismatchError(
                    f"CellLoader: takes what open_anndata gives, not {kind.__module__}.{kind.__name__}"
                )
        self._options: dict[str, Any] = {
            "batch_size": integer("batch_size", batch_size),
            "obs": [obs] if isinstance(obs, str) else list(map(str, obs)),
            "layer": None if layer is None else str(layer),
            "dense": None if dense is None else bool(dense),
            "shuffle": bool(shuffle),
            "seed": integer("seed", seed, 0, 2**64 - 1),
            "drop_last": bool(drop_last),
            "block_size": None if block_size is None else integer("block_size", block_size),
            "buffer_size": None if buffer_size is None else integer("buffer_size", buffer_size),
            "prefetch": integer("prefetch", prefetch),
            "rank": integer("rank", rank),
            "world_size": integer("world_size", world_size),
        }
        cores = [store._core for store in self._stores]
        with calling({}) as call:
            options = _core.CellLoaderOptions(**self._options)
            self._core = _core.CellLoader.of(cores, options, current_context()._core, call)
        found = {name: self._core.categories(name) for name in self._options["obs"]}
        self._categories = {name: decode(value) for name, value in found.items() if value is not None}
        if torch_data := sys.modules.get("torch.utils.data"):
            torch_data.IterableDataset.register(CellLoader)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of cells in all the stores, and of genes."""
        return self._core.shape()

    @property
    def block_size(self) -> int:
        """As it was given or chosen."""
        return self._core.options().block_size

    @property
    def buffer_size(self) -> int:
        """As it was given or chosen, in whole batches."""
        return self._core.options().buffer_size

    @property
    def categories(self) -> dict[str, AnyArray]:
        """What the codes of each categorical column stand for. With several stores, they are those of all."""
        return {name: values.copy() for name, values in self._categories.items()}

    def __len__(self) -> int:
        """The number of this rank's batches in an epoch."""
        return self._core.size()

    def __iter__(self) -> Iterator[CellBatch]:
        torch_data = sys.modules.get("torch.utils.data")
        worker = torch_data and torch_data.get_worker_info()
        return self.batches(worker.id, worker.num_workers) if worker else self.batches()

    def batches(self, worker: int = 0, workers: int = 1) -> Iterator[CellBatch]:
        """Starts the next epoch, and gives one worker's share of it. A plain loop finds PyTorch's worker."""
        return self._decoded(self._core.start_epoch(integer("worker", worker), integer("workers", workers)))

    def _decoded(self, epoch: _core.CellEpoch) -> Iterator[CellBatch]:
        names, genes, call = self._options["obs"], self.shape[1], _core.Call()
        while True:
            call.takes_interrupts = takes_interrupts()
            if (parts := epoch.next(call)) is None:
                return
            matrix, columns, positions = parts
            shape = (len(positions), genes)
            obs, codes = {}, {}
            for name, column in zip(names, columns, strict=True):
                if name in self._categories:
                    codes[name], obs[name] = column, _labels(self._categories[name], column)
                else:
                    obs[name] = decode(column) if isinstance(column, _core.Value) else column
            cells = (
                Csr(matrix[0], matrix[1], matrix[2], shape)
                if type(matrix) is tuple
                else matrix.reshape(shape)
            )
            yield CellBatch(cells, obs, codes, positions)

    def set_epoch(self, epoch: int, start: int | None = None) -> None:
        """Says which epoch is next, and how many of its batches to skip.

        Without `start` that is none, unless this is the epoch that was to be resumed.
        """
        self._core.set_epoch(integer("epoch", epoch), None if start is None else integer("start", start))

    def state_dict(self) -> dict[str, int]:
        """Where this loader is, after the last batch that it gave."""
        return dict(zip(_STATE, self._core.state(), strict=True))

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Makes the next loop go on from there. It reads nothing that came before."""
        if absent := [name for name in _STATE if name not in state]:
            raise InvalidValueError(f"CellLoader: the state has no {absent[0]!r}")
        self._core.resume(*(integer(name, state[name]) for name in _STATE))

    def __repr__(self) -> str:
        return f"<CellLoader of {self.shape[0]} cells by {self.shape[1]} genes, {len(self)} batches>"

    def __getstate__(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name not in ("_core", "_categories")}
        return own | {"_state": self.state_dict()}

    def __setstate__(self, held: dict[str, Any]) -> None:
        state = held.pop("_state")
        vars(self).update(held)
        CellLoader.__init__(self, self._stores, **self._options)
        self.load_state_dict(state)


def _labels(categories: AnyArray, codes: AnyArray) -> AnyArray:
    """A null is None among objects, and is otherwise masked."""
    labels: AnyArray = categories[codes] if len(categories) else np.zeros(len(codes), categories.dtype)
    if codes.min() >= 0:
        return labels
    if labels.dtype != object:
        return np.ma.MaskedArray(labels, codes < 0)
    labels[codes < 0] = None
    return labels
