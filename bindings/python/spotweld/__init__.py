"""Lazy arrays, sparse matrices and minhash, fused and compiled for the CPU or a GPU.

>>> x = lazy([3.0, -1.0, 4.0])
>>> (x[x > 0] ** 2).sum().evaluate()
np.float64(25.0)
"""

from . import (
    _core,
    errors,
)
from ._accumulate import CsrAccumulator, accumulate
from ._anndata.container import AnnData, concat_anndata, open_anndata, write_anndata
from ._anndata.stored_csr import obs_names, open_csr, var_names, write_csr
from ._array import Array
from ._codecs import register
from ._columns.groups import Groups
from ._columns.tables import Window
from ._command import cmake_prefix
from ._compose import arange, expression, iterate, lazy, segments, zip
from ._context import Context
from ._datasets import Dataset, DatasetMetadata, RangeSection, open_dataset, open_ranges, write_dataset
from ._ids import Indexer, reindex
from ._interchange.soma import read_csr
from ._interchange.substrait import apply_substrait, from_substrait
from ._lazy import Lazy, evaluate
from ._loader import CellBatch, CellLoader
from ._lsh import Bands, band_keys, jaccard, lsh_bands, lsh_candidates, lsh_clusters
from ._matrices.statistics import GroupStatistics, MatrixGroups
from ._matrix import Csr, Matrix, csr, from_dense, hstack, scatter_csr, vstack
from ._minhash import MinHash, Signatures, TokenMinHash, WeightedMinHash, load_signatures, to_datasketch
from ._numpy import functions  # noqa: F401
from ._numpy.elementwise import where
from ._objects import Interval
from ._operations import OperationInfo, apply, operations
from ._packing import Packed, pack
from ._program import Program, compile
from ._ranges import Ranges, crop_ranges
from ._remote import set_remote_options
from ._reports import Profile, Progress
from ._results import Ragged
from ._shingles import near_duplicates, shingles
from ._zarr import ZarrArray, create_zarr, open_zarr
from .errors import Error

__version__ = _core.version

__all__ = [
    "AnnData",
    "Array",
    "Bands",
    "CellBatch",
    "CellLoader",
    "Context",
    "Csr",
    "CsrAccumulator",
    "Dataset",
    "DatasetMetadata",
    "Error",
    "GroupStatistics",
    "Groups",
    "Indexer",
    "Interval",
    "Lazy",
    "Matrix",
    "MatrixGroups",
    "MinHash",
    "OperationInfo",
    "Packed",
    "Profile",
    "Program",
    "Progress",
    "Ragged",
    "RangeSection",
    "Ranges",
    "Signatures",
    "TokenMinHash",
    "WeightedMinHash",
    "Window",
    "ZarrArray",
    "accumulate",
    "apply",
    "apply_substrait",
    "arange",
    "band_keys",
    "cmake_prefix",
    "compile",
    "concat_anndata",
    "create_zarr",
    "crop_ranges",
    "csr",
    "errors",
    "evaluate",
    "expression",
    "from_dense",
    "from_substrait",
    "hstack",
    "iterate",
    "jaccard",
    "lazy",
    "load_signatures",
    "lsh_bands",
    "lsh_candidates",
    "lsh_clusters",
    "near_duplicates",
    "obs_names",
    "open_anndata",
    "open_csr",
    "open_dataset",
    "open_ranges",
    "open_zarr",
    "operations",
    "pack",
    "read_csr",
    "register",
    "reindex",
    "scatter_csr",
    "segments",
    "set_remote_options",
    "shingles",
    "to_datasketch",
    "var_names",
    "vstack",
    "where",
    "write_anndata",
    "write_csr",
    "write_dataset",
    "zip",
]
