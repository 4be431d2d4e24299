"""An epoch of shuffled batches, with a label, over 100,000 cells by 20,000 genes with 50 M entries.

The store is laid out as annbatch writes it, in a folder in RAM. annbatch needs Python 3.12, so it runs in the
interpreter that SPOTWELD_BENCH_PYTHON names, or else in this one.
"""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Library
from bench.race import RUNS, Race, scaled, time_best
from bench.rows.chunked import folder_in_memory
from bench.rows.tpch import python_module

CELLS, GENES, ENTRIES_IN_CELL = 100_000, 20_000, 500
BATCH, SMALL_BATCH, BLOCK, BUFFER = 4096, 128, 64, 16_384


def make_cells(scale: float) -> Any:
    import anndata
    import pandas as pd
    import scipy.sparse

    generator, count = np.random.default_rng(131), scaled(CELLS, scale)
    lengths = generator.integers(ENTRIES_IN_CELL // 2, ENTRIES_IN_CELL * 3 // 2, count)
    indptr = np.r_[0, np.cumsum(lengths)].astype(np.int32)
    genes = np.cumsum(generator.integers(1, GENES // lengths.max(), indptr[-1]))
    genes -= np.repeat(genes[indptr[:-1]], lengths)
    counts = generator.geometric(0.6, indptr[-1]).astype(np.float32)
    matrix = scipy.sparse.csr_matrix((counts, genes.astype(np.int32), indptr), (count, GENES))
    labels = pd.Categorical.from_codes(generator.integers(20, size=count), [f"type {i}" for i in range(20)])
    return anndata.AnnData(matrix, pd.DataFrame({"cell_type": labels}, np.arange(count).astype(str)))


def write_store(path: Path, cells: Any) -> None:
    import anndata
    import zarr

    chunk = BLOCK * ENTRIES_IN_CELL
    blosc = zarr.codecs.BloscCodec(cname="lz4", clevel=3, shuffle="shuffle")
    layout = {"chunks": (chunk,), "shards": (512 * chunk,), "compressors": blosc}
    with warnings.catch_warnings(action="ignore"):
        group = zarr.create_group(path, zarr_format=3)
        anndata.io.write_elem(group, "/", anndata.AnnData(obs=cells.obs, var=cells.var))
        anndata.io.write_elem(group, "X", cells.X, dataset_kwargs=layout)


def first_entries(batches: Any) -> tuple[int, int]:
    """The number of cells, and the sum of their first counts. It is timed, so it reads little."""
    cells = total = 0
    for matrix in batches:
        cells += matrix.shape[0]
        firsts = matrix[:, 0] if isinstance(matrix, np.ndarray) else matrix.data[matrix.indptr[:-1]]
        total += int(firsts.sum())
    return cells, total


ANNBATCH = f"""
import json, sys, time
try:
    import anndata, annbatch, zarr, zarrs
except ImportError as error:
    sys.exit(print(json.dumps(str(error))))
zarr.config.set({{"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"}})
group, is_dense = zarr.open_group(sys.argv[1], mode="r"), sys.argv[2] == "True"
loader = annbatch.Loader(
    batch_size={BATCH}, chunk_size={BLOCK}, preload_nchunks={BUFFER // BLOCK}, shuffle=True,
    preload_to_gpu=False, to=None
).add_dataset(anndata.io.sparse_dataset(group["X"]), anndata.io.read_elem(group["obs"]))
times = []
for _ in range({RUNS} + 1):
    start, cells, total = time.perf_counter(), 0, 0
    for batch in loader:
        matrix = batch["X"]
        cells += matrix.shape[0]
        total += int((matrix.toarray()[:, 0] if is_dense else matrix.data[matrix.indptr[:-1]]).sum())
    times.append(time.perf_counter() - start)
print(json.dumps([min(times[1:]) * 1e3, cells, total]))
"""


def in_annbatch(path: Path, is_dense: bool) -> tuple[float, tuple[int, int]]:
    python = os.environ.get("SPOTWELD_BENCH_PYTHON", sys.executable)
    answer = json.loads(
        subprocess.check_output([python, "-W", "ignore", "-c", ANNBATCH, path, str(is_dense)])
    )
    if isinstance(answer, str):
        raise ImportError(answer)
    return answer[0], (answer[1], answer[2])


def in_anndata(path: Path, is_dense: bool) -> Any:
    """It reads whole batches in stored order, which is less work."""
    import anndata
    import zarr

    matrix = anndata.io.sparse_dataset(zarr.open_group(path, mode="r")["X"])
    batches = (matrix[first : first + BATCH] for first in range(0, matrix.shape[0], BATCH))
    return (batch.toarray() for batch in batches) if is_dense else batches


def stored(is_dense: bool, library: Library, scale: float) -> Race:
    sw = python_module(library)
    with folder_in_memory() as folder:
        path = folder / "cells.zarr"
        write_store(path, make_cells(scale))
        sizes = {"block_size": BLOCK, "buffer_size": BUFFER}
        loader = sw.CellLoader(sw.open_anndata(path), BATCH, obs=["cell_type"], dense=is_dense, **sizes)
        milliseconds, ours = time_best(lambda: first_entries(batch.X for batch in loader))
        result = Race(milliseconds, notes=[f"{ours[0] / milliseconds * 1e3:,.0f} cells a second"])
        with result.against("annbatch") as peer:
            peer.milliseconds, theirs = in_annbatch(path, is_dense)
            peer.expect(ours == theirs)
        with result.against("anndata, unshuffled", must_reach=1) as peer:
            peer.expect(ours == peer.time(lambda: first_entries(in_anndata(path, is_dense))))
    return result


def in_memory(library: Library, scale: float) -> Race:
    sw, matrix = python_module(library), make_cells(scale).X
    loader = sw.CellLoader(sw.AnnData(matrix), SMALL_BATCH)
    milliseconds, ours = time_best(lambda: first_entries(batch.X for batch in loader))
    result = Race(milliseconds)

    def in_scipy() -> tuple[int, int]:
        order = np.random.default_rng(0).permutation(matrix.shape[0])
        return first_entries(matrix[order[at : at + SMALL_BATCH]] for at in range(0, len(order), SMALL_BATCH))

    with result.against("SciPy") as peer:
        peer.expect(ours == peer.time(in_scipy))
    return result
