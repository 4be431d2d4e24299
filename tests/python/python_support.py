import subprocess
import sys
import textwrap
from contextlib import contextmanager

import numpy as np
import pytest
import scipy.sparse
import spotweld as sw


def same(ours, expected):
    """In type, shape and value."""
    ours = ours.evaluate() if isinstance(ours, sw.Lazy) else ours
    np.testing.assert_array_equal(ours, expected, strict=True)


def same_matrix(ours, expected):
    ours = ours.evaluate() if isinstance(ours, sw.Lazy) else ours
    assert ours.shape == expected.shape
    same(ours.to_scipy().toarray(), expected.toarray() if scipy.sparse.issparse(expected) else expected)


@contextmanager
def refused(builtin, match):
    with pytest.raises(builtin, match=match) as caught:
        yield
    assert isinstance(caught.value, sw.Error)


def random_csr(rows=40, columns=30, dtype="f4", seed=0):
    generator = np.random.default_rng(seed)
    dense = generator.integers(1, 9, (rows, columns)) * (generator.random((rows, columns)) < 0.2)
    return scipy.sparse.csr_array(dense.astype(dtype))


def corpus(count=60, seed=0):
    """Texts, of which many are an earlier one with a word changed."""
    generator = np.random.default_rng(seed)
    texts = [[]]
    for _ in range(count - 1):
        words = list(texts[generator.integers(len(texts))]) if generator.random() < 0.6 else []
        words = words or [f"w{n}" for n in generator.integers(1000, size=120)]
        if generator.random() < 0.8:
            words[generator.integers(len(words))] = "changed"
        texts.append(words)
    return [" ".join(words) for words in texts]


def script(code, folder):
    path = folder / "script.py"
    path.write_text(textwrap.dedent(code))
    return [sys.executable, str(path)]


def run_script(code, folder):
    done = subprocess.run(
        script(code, folder), capture_output=True, text=True, timeout=300, check=False, cwd=folder
    )
    assert done.returncode == 0, done.stderr
    return done


def stored_files(folder):
    """The contents of a store's files, less those that Spotweld hides there."""
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if ".spotweld" not in name}
