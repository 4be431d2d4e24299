"""The analysis in docs/single-cell.md, and the same in scanpy. Each reads ./atlas.h5ad."""

import re
from pathlib import Path
from typing import Any

import numpy as np

PAGE = Path(__file__).resolve().parents[2] / "docs/single-cell.md"
OURS, SCANPYS = "analysed.h5ad", "scanpy.h5ad"


def run_page() -> None:
    """All but the plot."""
    blocks = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    exec("\n".join(block for block in blocks if "matplotlib" not in block), {})


def run_scanpy() -> None:
    import scanpy as sc

    cells = sc.read_h5ad("atlas.h5ad")
    cells.var["mt"] = cells.var_names.str.startswith("MT-")
    sc.pp.calculate_qc_metrics(cells, qc_vars=["mt"], percent_top=None, log1p=False, inplace=True)
    is_kept = (cells.obs.n_genes_by_counts >= 200) & (cells.obs.pct_counts_mt < 20)
    cells = cells[is_kept, cells.var.n_cells_by_counts >= 3].copy()
    bulk = sc.get.aggregate(cells, "cell_type", "sum")
    cells.varm["pseudobulk"], cells.uns["pseudobulk_types"] = bulk.layers["sum"].T, bulk.obs_names.to_numpy()
    sc.pp.normalize_total(cells, target_sum=1e4)
    sc.pp.log1p(cells)
    sc.pp.highly_variable_genes(cells, n_top_genes=2000)
    sc.pp.pca(cells, 50)
    cells.write_h5ad(SCANPYS)


def _by_type(cells: Any) -> Any:
    return cells.varm["pseudobulk"][:, np.argsort(cells.uns["pseudobulk_types"])]


def differences() -> list[str]:
    """The parts in which the two files disagree."""
    import anndata

    ours, theirs = anndata.read_h5ad(OURS), anndata.read_h5ad(SCANPYS)
    if not (ours.obs_names.equals(theirs.obs_names) and ours.var_names.equals(theirs.var_names)):
        return ["the cells and genes that are kept"]
    # Later components have nearly equal variances, so rounding mixes them.
    leading = slice(10)
    signs = np.sign((ours.varm["PCs"] * theirs.varm["PCs"]).sum(0))[leading]
    columns = ["total_counts", "n_genes_by_counts", "pct_counts_mt"]
    agreements = {
        "obs": np.allclose(ours.obs[columns], theirs.obs[columns]),
        "X": np.array_equal(ours.X.indices, theirs.X.indices) and np.allclose(ours.X.data, theirs.X.data),
        "pseudobulk": np.array_equal(_by_type(ours), _by_type(theirs)),
        "variable genes": ours.var.highly_variable.equals(theirs.var.highly_variable),
        "variances": np.allclose(ours.uns["pca"]["variance"], theirs.uns["pca"]["variance"], 1e-3),
        "loadings": np.allclose(
            ours.varm["PCs"][:, leading] * signs, theirs.varm["PCs"][:, leading], 0, 1e-3
        ),
        "embedding": np.allclose(
            ours.obsm["X_pca"][:, leading] * signs, theirs.obsm["X_pca"][:, leading], 0, 0.02
        ),
    }
    return [name for name, agrees in agreements.items() if not agrees]
