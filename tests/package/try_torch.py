"""The manual's `DataLoader`, with forked and spawned workers. `scripts/check-long torch` runs this."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import spotweld as sw
import torch

MANUAL = (Path(__file__).resolve().parents[2] / "docs/python.md").read_text(encoding="utf-8")
(EXAMPLE,) = [code for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if "DataLoader" in code]
DEFINITION, USE = EXAMPLE.split("\nbatches = ")
exec(DEFINITION)  # A spawned worker must find the class too.


def check_loader(folder):
    generator = np.random.default_rng(0)
    dense = (generator.integers(1, 9, (40, 30)) * (generator.random((40, 30)) < 0.2)).astype("f4")
    documents = [[row + 1] * (6 + row % 5) for row in range(40)]
    sw.write_csr(folder / "X", dense)
    sw.write_dataset(folder / "shard", documents, {"loss_masking_spans": [[(0, 2)]] * 40})
    names = globals() | {"store": folder, "shard": folder / "shard"}
    exec("batches = " + USE, names)
    for method in ("fork", "spawn"):
        names["loader"].multiprocessing_context = method
        seen = []
        for rows, cells, tokens, mask in names["loader"]:
            assert cells.layout == torch.sparse_csr
            np.testing.assert_allclose(cells.to_dense(), np.log1p(dense[rows]), rtol=1e-6)
            assert tokens[mask].tolist() == [token for row in rows for token in documents[row][2:]]
            seen += rows
        assert seen != sorted(seen) == list(range(40))
        print(f"{method}: 40 shuffled rows and their packed samples agree")


def check_tensors():
    tensor = torch.arange(6.0)
    doubled = sw.lazy(tensor[::2]) * 2
    tensor += 1
    assert torch.from_dlpack(doubled).tolist() == [2, 6, 10]
    repeated = sw.scatter_csr([0, 0, 0], [1, 0, 1], [1.0, 2.0, 3.0], (1, 2)).evaluate().to_torch()
    assert (repeated.col_indices().tolist(), repeated.values().tolist()) == ([0, 1], [2, 4])


if __name__ == "__main__":
    check_tensors()
    with tempfile.TemporaryDirectory() as name:
        check_loader(Path(name))
    print(f"with PyTorch {torch.__version__} on Python {sys.version.split()[0]}")
