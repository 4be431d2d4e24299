"""Operations by name, and their reference page."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.sparse
import spotweld as sw

ROOT = Path(__file__).resolve().parents[2]
TEXTS = ["to be or not", "that is it", "To be, or not"]


def test_the_reference_page_is_current() -> None:
    page = subprocess.check_output([sys.executable, ROOT / "scripts/document-operations"], text=True)
    assert (ROOT / "docs/operations.md").read_text() == page, "run scripts/document-operations"


def test_arguments_are_data_functions_combiners_and_options() -> None:
    squares = sw.apply("map", np.arange(4), lambda x: x * x)
    assert sw.apply("scan", squares, "+").evaluate().tolist() == [0, 1, 5, 14]
    assert sw.apply("trycast[u8]", 200).evaluate() == 200
    assert sw.apply("reindex", ids=[10, 20, 30], keys=[30, 10], missing="drop").evaluate().tolist() == [1, 0]
    matrix = scipy.sparse.random_array((5, 4), density=0.5, format="csr", rng=0)
    assert np.array_equal(sw.apply("transpose", matrix).evaluate().toarray(), matrix.T.toarray())


def test_a_compiled_text_carries_its_tables() -> None:
    program = sw.compile("|texts: vec[str]| minhash(shingles(texts, 2), 16, 3).$0")
    expected = sw.MinHash(16, 3)(sw.shingles(TEXTS, 2)).evaluate()
    assert np.array_equal(program(TEXTS), expected.ravel())


def test_long_rows_in_a_compiled_text_have_the_same_signatures() -> None:
    weights = np.random.default_rng(0).random((3, 2000))
    program = sw.compile("|v: vec[f64]| weighted_minhash(from_dense(v, 3, 2000), 2000, 32, 5).$0")
    expected = sw.WeightedMinHash(2000, 32, 5)(weights).evaluate()
    assert np.array_equal(program(weights.ravel()).view("u4"), expected.ravel())


@pytest.mark.parametrize(
    ("arguments", "named", "message"),
    [
        (["nothing"], {}, "there is no function 'nothing'"),
        (["reindex", [1]], {}, r"reindex: takes 2 to 4 argument\(s\), not 1"),
        (["reindex", [1], [1]], {"absent": "drop"}, r"has no parameter 'absent'; it is reindex\(keys"),
        (["reindex", [1], [1]], {"keys": [1]}, "'keys' is given twice"),
        (["reindex", [1]], {"missing": "drop"}, "'ids' is not given"),
        (["reindex", [1], [1], "skip"], {}, "'missing' must be one of .* mark, error, drop, not 'skip'"),
        (["reindex", [1], lambda x: x], {}, "takes a value as argument 2"),
        (["minhash", [[1]]], {"seed": -1}, "minhash: -1 does not fit u32, the type of 'seed'"),
        (["minhash", [[1]], sw.arange(3).sum()], {}, "argument 2 must be a number that is a constant"),
        (["minhash", [[1]], 2**62], {}, "no memory for a table"),
    ],
)
def test_a_mistake_names_its_parameter(arguments: list[Any], named: dict[str, Any], message: str) -> None:
    with pytest.raises(sw.Error, match=message):
        sw.apply(*arguments, **named)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("minhash([[1]], 0)", "line 1, column .*samples is 0"),
        ("minhash([[1]], 1000000000)", "line 1, column .*may hold 67108864 numbers at most"),
        ("minhash([[1]], n)", "line 1, column .*argument 2 must be a number that is a constant"),
        ("scatter_csr([{0, 0, 1}], n, 2)", r"scatter_csr: the shape \(-1, 2\) is negative"),
        ("from_dense([1], 4294967296L * -n, 4294967296L)", "too large for an array"),
        ("scatter_csr([{0, 0, 1}], 1, 4294967296L * -n)", "scatter_csr: .*4294967296"),
    ],
)
def test_a_mistake_in_text_is_found_when_it_is_read_or_run(code: str, message: str) -> None:
    with pytest.raises(sw.Error, match=message):
        sw.expression(code, n=-1).evaluate()
