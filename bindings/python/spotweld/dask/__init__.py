"""Spotweld over partitions, with Dask's schedulers. `pip install spotweld[dask]` adds what it needs.

Wherever partitions are taken, they are a Dask array that is chunked along its first axis, a Dask dataframe or
bag, or a list of delayed values or of plain ones. Each partition is anything that `spotweld.lazy` takes.
"""

try:
    import dask.array  # noqa: F401
except ImportError as error:
    raise ImportError("spotweld.dask needs Dask: pip install 'spotweld[dask]'") from error

from ._matrices import accumulate
from ._merging import map_reduce
from ._similarity import lsh_clusters, minhash, near_duplicates

__all__ = ["accumulate", "lsh_clusters", "map_reduce", "minhash", "near_duplicates"]
