"""Made-up counts, in an .h5ad as anndata writes one."""

from pathlib import Path
from typing import Any

import numpy as np

from bench.library import Array

GENES = 20_000
TYPES = 20
MITOCHONDRIAL = 13
MOST_READS = 1200  # Of one cell. They leave it about 500 genes on average.
BATCH = 10_000
QUANTILES = 1 << 18


def gene_tables(genes: int, random: np.random.Generator) -> Array:
    """For each cell type, genes in proportion to their expression. Each type raises some of its own."""
    levels = np.tile(random.lognormal(0, 1.6, genes), (TYPES, 1))
    levels *= np.where(random.random(levels.shape) < 0.02, random.uniform(2, 12, levels.shape), 1)
    levels[:, :MITOCHONDRIAL] = levels.sum(1, keepdims=True) * 0.15 / MITOCHONDRIAL
    quantiles = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return np.array([np.searchsorted(one.cumsum() / one.sum(), quantiles) for one in levels], "i4")


def counts_of(types: Array, tables: Array, genes: int, random: np.random.Generator) -> Any:
    import scipy.sparse

    reads = tables[types[:, None], random.integers(QUANTILES, size=(len(types), MOST_READS), dtype="i4")]
    depths = random.integers(MOST_READS // 10, MOST_READS, len(types))
    is_read = np.arange(MOST_READS) < depths[:, None]
    reads[~is_read] = genes
    reads.sort()
    indptr = np.r_[0, depths.cumsum()].astype("i4")
    counts = scipy.sparse.csr_matrix((np.ones(indptr[-1], "f4"), reads[is_read], indptr), (len(types), genes))
    counts.sum_duplicates()
    return counts


def write_atlas(path: Path, cells: int, genes: int = GENES) -> int:
    """Writes some cells at a time, and gives the number of entries."""
    import anndata
    import h5py
    import pandas as pd

    random = np.random.default_rng(0)
    tables, types = gene_tables(genes, random), random.integers(TYPES, size=cells)
    labels = pd.Categorical.from_codes(types, [f"type {number}" for number in range(TYPES)])
    obs = pd.DataFrame({"cell_type": labels}, [f"cell-{number}" for number in range(cells)])
    var = pd.DataFrame(
        index=[f"{'MT-' if number < MITOCHONDRIAL else 'G'}{number}" for number in range(genes)]
    )
    anndata.AnnData(obs=obs, var=var).write_h5ad(path)
    batches = (counts_of(types[i : i + BATCH], tables, genes, random) for i in range(0, cells, BATCH))
    with h5py.File(path, "a") as file:
        anndata.io.write_elem(file, "X", next(batches))
        matrix = anndata.io.sparse_dataset(file["X"])
        for batch in batches:
            matrix.append(batch)
        return len(file["X/data"])
