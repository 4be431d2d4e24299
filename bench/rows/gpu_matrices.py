"""The matrices of the CSR and minhash rows, on a GPU."""

from functools import partial

import numpy as np

from bench.gpu import Gpu
from bench.library import GpuArray, Library
from bench.race import Peer, Race, same_arrays, scaled, time_once
from bench.report import figure
from bench.rows import csr, minhash

BILLION_ENTRIES_A_SECOND = 1.5


def to_csr(order: csr.Order, library: Library, scale: float) -> Race:
    """From positions, not ids. CuPy's `tocsr` sorts each row and sums its duplicates, so ours does too."""
    from cupyx.scipy.sparse import coo_matrix

    gpu = Gpu(library)
    shape = (scaled(csr.ROWS, scale), csr.COLUMNS)
    i, j, data = csr.make_entries(order, shape[0], np.random.default_rng(102))
    rows, columns, values = gpu.upload(i.astype(np.int32), j.astype(np.int32), data)
    scatter = partial(library.gpu_csr, gpu.context, (rows, columns, values), shape)
    result, ours = gpu.start(partial(scatter, sum_duplicates=True))

    def with_cupy() -> list[GpuArray]:
        matrix = coo_matrix((values, (rows, columns)), shape=shape).tocsr()
        return [matrix.indptr, matrix.indices, matrix.data]

    peer = gpu.peer(ours, with_cupy)
    result.peers.append(peer)
    plain, in_arrival_order = gpu.start(partial(scatter, sum_duplicates=False))
    peer.expect(same_arrays(csr.digests(*ours), csr.digests(*in_arrival_order)))
    result.notes.append(
        f"both sort rows and sum duplicates; ours without that {figure(plain.milliseconds)} ms"
    )
    return result


def sign(library: Library, scale: float) -> Race:
    """CuPy has no minhash, so the ratio is to a fixed rate, and the signatures must be those of our CPU."""
    gpu = Gpu(library)
    dim, indptr, indices, weights = minhash.make_input(minhash.LONG, scale)
    hasher = library.hasher(dim, minhash.SAMPLES, minhash.SEED)
    matrix = gpu.upload(indptr, indices, weights)
    kept = library.gpu_hasher(gpu.context, hasher)
    result, ours = gpu.start(lambda: library.gpu_minhash(gpu.context, kept, matrix))

    Peer("our CPU").expect(same_arrays(ours, [library.minhash(hasher, indptr, indices, weights).ravel()]))
    on_cpu, _ = time_once(lambda: library.minhash(hasher, indptr, indices, weights))
    millions = len(indices) / 1e6
    target = f"{BILLION_ENTRIES_A_SECOND} billion entries a second"
    result.peers.append(Peer(target, millions / BILLION_ENTRIES_A_SECOND))
    result.notes.append(f"ours {figure(millions / result.milliseconds)} billion; our CPU {figure(on_cpu)} ms")
    return result
