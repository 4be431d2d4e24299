"""Checks a search for near-duplicates against the exact similarity of every text with every kept one."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
import shingle_format

MARGIN = 0.05
BLOCK = 500


@dataclass
class Verdict:
    similarities: np.ndarray
    """Of each text with its keeper."""
    is_removed: np.ndarray
    is_due: np.ndarray
    """Whether an earlier text that is kept is `MARGIN` or more above the threshold."""

    def recall(self, among=slice(None)):
        return self.is_removed[among][self.is_due[among]].mean()


def incidence(texts, **options):
    """A row for each text, and a column for each distinct shingle, which goes by Python's 64-bit hash."""
    sets = [
        np.fromiter(map(hash, shingle_format.compared(text or "", **options)), np.int64) for text in texts
    ]
    _, columns = np.unique(np.concatenate(sets), return_inverse=True)
    starts = np.cumsum([0, *map(len, sets)])
    return scipy.sparse.csr_array((np.ones(len(columns), np.int32), columns, starts))


def judge(texts, keepers, threshold, **options):
    """Asserts that each removed text reaches the threshold with an earlier one that is kept."""
    keepers = np.asarray(keepers)
    rows = np.arange(len(texts))
    matrix = incidence(texts, **options)
    sizes = np.diff(matrix.indptr)

    def jaccard(shared, one, other):
        return shared / np.maximum(sizes[one] + sizes[other] - shared, 1)

    similarities = jaccard(matrix.multiply(matrix[keepers]).sum(1), rows, keepers)
    is_removed = keepers != rows
    assert (keepers <= rows).all()
    assert not is_removed[keepers].any()
    assert (similarities[is_removed] >= threshold).all()

    kept = rows[~is_removed]
    of_kept = matrix[kept].T.tocsr()
    is_due = np.zeros(len(texts), bool)
    for start in range(0, len(texts), BLOCK):
        shared = (matrix[start : start + BLOCK] @ of_kept).tocoo()
        later, earlier = shared.row + start, kept[shared.col]
        is_due[later[(earlier < later) & (jaccard(shared.data, earlier, later) >= threshold + MARGIN)]] = True
    return Verdict(similarities, is_removed, is_due)
