"""`spotweld csr`, against SciPy."""

import io
import json

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from cli_support import SETTINGS, random_matrix, read_csr


def convert(cli, expected, *arguments):
    """Checks the command's matrix and figures against `expected`, and gives the ids of its axes."""
    figures = json.loads(cli.output("csr", *arguments, "-o", "out.npz", "--json"))
    expected = expected.tocsr().sorted_indices()
    assert figures == {
        "shape": list(expected.shape),
        "nnz": expected.nnz,
        "sum": pytest.approx(expected.sum()),
    }
    matrix = scipy.sparse.load_npz(cli.folder / "out.npz")
    assert (matrix.format, matrix.shape, matrix.dtype) == ("csr", expected.shape, expected.dtype)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(matrix, part), getattr(expected, part))
    with np.load(cli.folder / "out.npz") as members:
        return members["row_ids"], members["column_ids"]


def check_selection(cli, path, ids, transposed, options):
    """Lists a shuffled two thirds of the ids for each of `options`."""
    matrix, ids = read_csr(path), list(ids)
    arguments = [path]
    if transposed:
        matrix, ids, arguments = matrix.T.tocsr(), ids[::-1], [path, "--transpose"]
    picks = [np.arange(size) for size in matrix.shape]
    for axis, option in enumerate(["--rows", "--cols"]):
        if option in options:
            picks[axis] = np.random.default_rng(axis).permutation(picks[axis])[: len(picks[axis]) * 2 // 3]
            arguments += [option, cli.write_lines(f"{axis}.txt", ids[axis][picks[axis]])]
    written = convert(cli, matrix[picks[0]][:, picks[1]], *arguments)
    for axis in (0, 1):
        assert written[axis].tolist() == ids[axis][picks[axis]].tolist()
        assert written[axis].dtype == np.int64 or written[axis].dtype.kind == "U"


@pytest.fixture
def numbered(cli):
    return cli.write_matrix("m.mtx", random_matrix((4, 12), 30))


@pytest.fixture
def named(cli):
    return cli.write_10x("10x", random_matrix((4, 3), 9), ["g1", "twin", "gène", "twin"], ["c1", "c2", "c3"])


@pytest.mark.parametrize(
    ("name", "shape", "stored", "total"),
    [
        ("10x_v3/matrix.mtx.gz", [507, 1107], 23_866, 41_549),
        ("10x_v2/matrix.mtx", [343, 12], 12, 12),
        ("mtx/LFAT5.mtx", [14, 14], 46, 12581499.9074),
        ("mtx/cover.mtx", [7, 7], 12, 51),
        ("mtx/cryg2500.mtx", [2500, 2500], 12_349, -13508.4217484),
        ("mtx/karate.mtx", [34, 34], 156, 156.0),
        ("mtx/lp_afiro.mtx", [27, 51], 102, 44.37),
        ("mtx/skew_int32.mtx", [6, 6], 20, 0),
        ("mtx/west0067.mtx", [67, 67], 294, 34.3087486),
    ],
)
def test_public_matrices(cli, data, name, shape, stored, total):
    figures = json.loads(cli.output("csr", data / name, "--json"))
    assert figures == {"shape": shape, "nnz": stored, "sum": pytest.approx(total, rel=1e-10)}
    assert type(figures["sum"]) is type(total)
    convert(cli, read_csr(data / name), data / name)


@pytest.mark.parametrize("options", ["", "--rows", "--cols", "--rows --cols"])
@pytest.mark.parametrize("transposed", [False, True])
class TestSelection:
    @pytest.mark.parametrize(
        ("name", "lists"),
        [("10x_v3", ["features.tsv.gz", "barcodes.tsv.gz"]), ("10x_v2", ["genes.tsv", "barcodes.tsv"])],
    )
    def test_public_10x(self, cli, data, name, lists, transposed, options):
        ids = [pd.read_csv(data / name / file, sep="\t", header=None)[0].to_numpy() for file in lists]
        check_selection(cli, data / name, ids, transposed, options)

    def test_names(self, cli, transposed, options):
        features, barcodes = [f"g{i}" for i in range(30)], [f"c{i}" for i in range(50)]
        path = cli.folder / cli.write_10x("10x", random_matrix((30, 50), 900), features, barcodes)
        check_selection(cli, path, [np.array(features), np.array(barcodes)], transposed, options)

    def test_numbers(self, cli, transposed, options):
        path = cli.folder / cli.write_matrix("m.mtx", random_matrix((40, 25), 700, np.float64))
        check_selection(cli, path, [np.arange(1, 41), np.arange(1, 26)], transposed, options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "form"), [("a.h5ad", "tocsr"), ("a.h5ad", "toarray"), ("a.zarr", "tocsc")])
def test_anndata(cli, name, form):
    matrix = random_matrix((4, 3), 9, np.float32).tocsr()
    matrix.eliminate_zeros()
    cells = anndata.AnnData(
        getattr(matrix, form)(), pd.DataFrame(index=list("wxyz")), pd.DataFrame(index=list("abc"))
    )
    (cells.write_h5ad if name.endswith("h5ad") else cells.write_zarr)(cli.folder / name)
    rows, columns = convert(cli, matrix[[2, 0]], name, "--rows", cli.write_lines("r", "yw"))
    assert (rows.tolist(), columns.tolist()) == (["y", "w"], ["a", "b", "c"])
    convert(cli, matrix.T, name, "--transpose")


def test_a_10x_file_equals_its_folder(cli, data):
    expected = read_csr(data / "10x_v3")
    ids = convert(cli, expected.astype("i4"), data / "hdf5/10x_v3.h5")
    np.testing.assert_equal(ids, convert(cli, expected, data / "10x_v3"))


def test_one_sample_among_several(cli):
    for count, prefix in [(5, "a_"), (9, "b_")]:
        folder = cli.folder / cli.write_10x(prefix, random_matrix((2, 2), count), ["f", "g"], ["c", "d"])
        for file in folder.iterdir():
            file.rename(cli.folder / (prefix + file.name))
        folder.rmdir()
    convert(cli, random_matrix((2, 2), 9), "b")
    assert "the output would replace an input" in cli.error(2, "csr", "b", "-o", "b_barcodes.tsv")


def test_the_interpreter_agrees(cli, numbered):
    lists = "--rows", cli.write_lines("r", [3, 1]), "--cols", cli.write_lines("c", [12, 2, 5])
    convert(
        cli,
        read_csr(cli.folder / numbered)[[2, 0]][:, [11, 1, 4]],
        numbered,
        *lists,
        "--device",
        "interpreter",
    )


def test_settings_change_no_byte(cli):
    matrix = random_matrix((900, 700), 300_000, np.float64)
    matrix.data /= 7  # So that the order of a sum shows.
    arguments = "csr", cli.write_matrix("m.mtx", matrix), "--cols", cli.write_lines("c", range(700, 100, -1))
    results = {
        (cli.output(*arguments, "-o", "out.npz", *setting), (cli.folder / "out.npz").read_bytes())
        for setting in SETTINGS
    }
    assert len(results) == 1


@pytest.mark.parametrize("dtype", [np.bool_, np.uint16, np.float32])
def test_a_scipy_file_keeps_its_type(cli, dtype):
    matrix = random_matrix((5, 6), 40, dtype)
    scipy.sparse.save_npz(cli.folder / "in.npz", matrix)
    convert(cli, matrix, "in.npz")


def test_a_sum_of_integers_is_exact_beyond_64_bits(cli):
    file = cli.write_matrix("m.mtx", scipy.sparse.coo_array(np.full((1, 3), 2**63 - 1)))
    assert json.loads(cli.output("csr", file, "--json"))["sum"] == 3 * (2**63 - 1)


def test_the_summary_is_one_line(cli):
    file = cli.write_matrix("m.mtx", scipy.sparse.coo_array([[1.5, 0, 0], [0, 0, 1.5]]))
    assert cli.output("csr", file) == "2 x 3, 2 stored entries, sum 3.0\n"


def test_billions_of_columns_need_no_memory(cli):
    lines = ["%%MatrixMarket matrix coordinate integer general", "2 5000000000 2", "1 1 3", "2 5000000000 4"]
    arguments = "csr", cli.write_lines("m.mtx", lines), "--json", "--memory-limit", "50MB"
    assert json.loads(cli.output(*arguments, "--rows", "-", input="2")) == {
        "shape": [1, 5e9],
        "nnz": 1,
        "sum": 4,
    }
    assert json.loads(cli.output(*arguments, "--cols", "-", input="5000000000"))["sum"] == 4


def test_a_matrix_can_be_piped_in_and_out(cli, numbered):
    done = cli.call("csr", "-", "-o", "-", input=(cli.folder / numbered).read_bytes(), text=False)
    assert done.returncode == 0
    assert done.stderr.startswith(b"spotweld: 4 x 12")
    assert (scipy.sparse.load_npz(io.BytesIO(done.stdout)) != read_csr(cli.folder / numbered)).nnz == 0


def test_an_empty_list_gives_an_empty_axis(cli, named, numbered):
    empty = cli.write_lines("empty", [])
    rows, columns = convert(cli, read_csr(cli.folder / named)[:0], named, "--rows", empty)
    assert (rows.dtype.kind, rows.size, columns.size) == ("U", 0, 3)
    convert(cli, read_csr(cli.folder / numbered)[:, :0], numbered, "--cols", empty)
    convert(cli, read_csr(cli.folder / numbered)[:0, :0], numbered, "--rows", empty, "--cols", empty)


def test_an_id_that_the_input_repeats_is_harmless_unless_asked_for(cli, named):
    rows, _ = convert(
        cli, read_csr(cli.folder / named)[[2, 0]], named, "--rows", cli.write_lines("r", ["gène", "g1"])
    )
    assert rows.tolist() == ["gène", "g1"]


def test_numbers_as_other_programs_write_them(cli, numbered):
    file = cli.write_lines("c", ["1e+01", "2.0", "3.000000000000000000e+00", "+4", "011", '"5"'])
    _, columns = convert(
        cli, read_csr(cli.folder / numbered)[:, [9, 1, 2, 3, 10, 4]], numbered, "--cols", file
    )
    assert columns.tolist() == [10, 2, 3, 4, 11, 5]


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        *[("named", [title, "c3", "c1"]) for title in ("barcode", "0", "Cell ID", "obs_names", "#Geneid")],
        ("numbered", ["x", 3, 1]),
        ("numbered", ["column", 3, 1]),
    ],
)
def test_a_header_is_skipped_with_a_notice(cli, request, kind, lines):
    arguments = "csr", request.getfixturevalue(kind), "--json", "--cols"
    done = cli.call(*arguments, cli.write_lines("ids.csv", lines))
    assert (
        done.stderr
        == f"spotweld: ids.csv: line 1: skipped '{lines[0]}' as a header, since no column has that id\n"
    )
    assert (done.returncode, done.stdout) == (0, cli.output(*arguments, cli.write_lines("plain", lines[1:])))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ids_in_a_named_column(cli, named, separator, encoding):
    table = pd.DataFrame({"score": [0.5, 1.5], "my gene": ["gène", "g1"], "my cell": ["c3", "c1"]})
    table.to_csv(cli.folder / "t.csv", sep=separator, encoding=encoding, decimal=",", lineterminator="\r\n")
    lists = "--rows", "t.csv", "--row-field", "my gene", "--cols", "t.csv", "--col-field", "my cell"
    rows, columns = convert(cli, read_csr(cli.folder / named)[[2, 0]][:, [2, 0]], named, *lists)
    assert (rows.tolist(), columns.tolist()) == (["gène", "g1"], ["c3", "c1"])
    assert "is a header, name theirs with --col-field" in cli.error(1, "csr", named, "--cols", "t.csv")


def test_the_row_names_of_r_are_not_taken_for_numbers(cli, numbered):
    file = cli.write_lines("r.csv", ['"","x"', '"1",4', '"2",3'])
    assert "--row-field" in cli.error(1, "csr", numbered, "--rows", file)
    convert(cli, read_csr(cli.folder / numbered)[[3, 2]], numbered, "--rows", file, "--row-field", "x")
    convert(cli, read_csr(cli.folder / numbered)[:2], numbered, "--rows", file, "--row-field", "")
    assert "--row-field requires --rows" in cli.error(2, "csr", numbered, "--row-field", "x")


@pytest.mark.parametrize("option", ["--rows", "--cols"])
@pytest.mark.parametrize(
    ("names", "typo"),
    [
        (["ENSG01", "ENSG02"], "ENSG0I"),
        (["AAAC-1", "AAAG-1"], "AAAC"),
        (["ACTB", "GAPDH"], "ATCB"),
        (["ACTB", "GAPDH"], "BID"),
        (["ACTB", "GAPDH"], "NA"),
        (["gene1", "gene2"], "gene"),
        (["cell_1", "cell_2"], "cell_"),
        (["1", "2"], "0"),
        (None, "l"),
        (None, "1x"),
    ],
)
def test_a_mistyped_first_id_is_no_header(cli, names, typo, option):
    matrix = random_matrix((2, 2), 3)
    path = cli.write_10x("10x", matrix, names, names) if names else cli.write_matrix("m.mtx", matrix)
    second = names[1] if names else 2
    error = cli.error(1, "csr", path, option, cli.write_lines("ids", [typo, second]))
    assert f"line 1: no {'row' if option == '--rows' else 'column'} has the id '{typo}'" in error
    assert "start it with '# '" in error
    expected = matrix.tocsr()[[1]] if option == "--rows" else matrix.tocsr()[:, [1]]
    convert(cli, expected, path, option, cli.write_lines("ids", [f"# {typo}", second]))


@pytest.mark.parametrize(
    ("kind", "lines", "message"),
    [
        ("named", ["g1", "", "g9"], "line 3: no row has the id 'g9'\n  hint: the rows have ids such as 'g1'"),
        ("named", ["g9"], "line 1: no row has the id 'g9'"),
        ("named", ["id", "g1", "g9"], "2 of the 3 ids are unknown; the next is 'g9', on line 3"),
        ("named", ["g1", "gène", "g1"], "line 3: the id 'g1' is repeated from line 1"),
        ("named", ["twin", "g1"], "line 1: the id 'twin' is ambiguous: the input gives it to rows 2 and 4"),
        ("named", ["barcode", "c1", "c2"], "hint: 'c1' is the id of a column; use --cols"),
        ("named", ["score,id", "0.5,g1"], "ids are read from the file's first column"),
        ("named", ["c1", "g1"], "line 1: no row has the id 'c1'"),
        ("named", [1, 2], "line 1: no row has the id '1'"),
        ("numbered", [0, 1, 2], "line 1: no row has the id '0'\n  hint: the rows are numbered from 1 to 4"),
        ("numbered", [0, "1e+00", 2], "line 1: no row has the id '0'"),
        ("numbered", [1, 12], "hint: '12' is the id of a column"),
        ("numbered", [1, 2.5], "line 2: no row has the id '2.5'"),
        ("numbered", [1, 10**30], "line 2: no row has the id"),
        ("numbered", ["1.000", 2], "a point may separate thousands"),
        ("numbered", [2, "2.0"], "line 2: the id '2.0' is repeated from line 1"),
    ],
)
def test_a_bad_id_is_named(cli, request, kind, lines, message):
    error = cli.error(1, "csr", request.getfixturevalue(kind), "--rows", cli.write_lines("ids.txt", lines))
    assert error.startswith("spotweld: ids.txt: line ")
    assert message in error


@pytest.mark.parametrize("threads", [1, 3])
def test_a_bad_entry_is_named_by_its_line_even_if_it_is_not_selected(cli, threads):
    lines = ["%%MatrixMarket matrix coordinate integer general", "2 2 2", "1 1 3", "2 3 4"]
    arguments = "csr", cli.write_lines("m.mtx", lines), "--rows", cli.write_lines("r", [1])
    error = cli.error(1, *arguments, "--threads", threads)
    assert error == "spotweld: m.mtx: line 4: column 3 is outside 1..2\n"


def test_a_missing_list_gives_status_1(cli, numbered):
    assert "absent.txt" in cli.error(1, "csr", numbered, "--cols", "absent.txt")


@pytest.mark.parametrize("row", ["1,2,3", "1;2", "1\t2", "\n1,2,3"])
def test_ids_on_one_line_give_a_notice(cli, row):
    done = cli.call(
        "csr", cli.write_matrix("m.mtx", random_matrix((3, 3), 4)), "--rows", cli.write_lines("ids", [row])
    )
    assert done.stdout.startswith("1 x 3")
    assert done.stderr.startswith("spotweld: ids: took one id, from the first column")


def test_an_output_named_as_another_format_gives_a_notice(cli):
    done = cli.call("csr", cli.write_matrix("m.mtx", random_matrix((3, 3), 4)), "-o", "a.h5ad")
    assert (done.returncode, done.stderr) == (
        0,
        "spotweld: a.h5ad: this will be an .npz file, whatever its name\n",
    )
