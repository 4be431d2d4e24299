"""Work along the axes of a zarr array, under a memory limit of a quarter of its size."""

import numpy as np
import pytest
import spotweld as sw
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

SHAPE = (96, 200, 256)
CHUNKS = {"steps": (1, 200, 256), "blocks": (2, 50, 64), "series": (96, 20, 32)}


@pytest.fixture(scope="module")
def cube():
    return np.random.default_rng(0).integers(100, size=SHAPE).astype("f8")


@pytest.fixture(scope="module")
def stores(cube, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cubes")
    made = {
        name: sw.create_zarr(folder / name, SHAPE, chunks, compressor="none")
        for name, chunks in CHUNKS.items()
    }
    for array in made.values():
        array[...] = cube
    return made


@pytest.fixture
def context(cube, tmp_path):
    with sw.Context(memory_limit=cube.nbytes // 4, threads=2, spill_folder=tmp_path) as entered:
        yield entered


def spilled(context):
    return context.statistics()["bytes_spilled"]


REDUCTIONS = {
    "first": lambda x: x.mean(0),
    "outer": lambda x: (x * x).sum((0, 2)),
    "inner": lambda x: x.max((1, 2)),
    "argmax": lambda x: x.argmax(0),
}


@pytest.mark.parametrize("layout", CHUNKS)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_reduction_takes_a_chunk_at_a_time(cube, stores, context, layout, name):
    assert np.array_equal(REDUCTIONS[name](stores[layout][...]).evaluate(), REDUCTIONS[name](cube))
    assert spilled(context) == 0


NEARBY = {
    "downsample": lambda x: (x + 1).reshape(96, 50, 4, 64, 4).mean((2, 4)),
    "stencil": lambda x: x[1:, 1:-1] - 2 * x[1:, :-2] + x[:-1, 2:],
    "centre": lambda x: x - x.max(2, keepdims=True),
    "every third": lambda x: x[:, ::3, ::-1] * 2,
    "pad": lambda x: np.pad(x, 1, "edge"),
    "columns": lambda x: x[:, :, np.arange(128) * 7 % 256],
    "copy": lambda x: x,
}


@pytest.mark.parametrize("layout", CHUNKS)
@pytest.mark.parametrize("name", NEARBY)
def test_work_on_neighbours_goes_from_store_to_store(cube, stores, context, tmp_path, layout, name):
    expected = NEARBY[name](cube)
    out = sw.create_zarr(tmp_path / "out", expected.shape, (2, 64, 64), compressor="none")
    out[...] = NEARBY[name](stores[layout][...])
    assert np.array_equal(zarr.open_array(out.path)[...], expected)
    assert spilled(context) == (cube.nbytes if layout == "series" else 0)


@pytest.mark.parametrize("shards", [(), (96, 40, 64)])
def test_rechunking_spills_the_array_once(cube, stores, context, tmp_path, shards):
    out = sw.create_zarr(tmp_path / "out", SHAPE, CHUNKS["series"], compressor="none", shards=shards)
    out[:, 3:] = stores["steps"][:, 3:]
    assert np.array_equal(zarr.open_array(out.path)[...], np.pad(cube[:, 3:], [(0, 0), (3, 0), (0, 0)]))
    assert spilled(context) == cube[:, 3:].nbytes


@pytest.mark.parametrize(
    "key",
    [np.s_[[9, -95, 9]], np.s_[:, [70, 3]], np.s_[[1, 9], [3, 70], [5, 200]], np.s_[8:12, ::60, [255, 0]]],
)
def test_arrays_of_indices_open_only_their_chunks(cube, context, tmp_path, key):
    array = zarr.create_array(tmp_path / "z", data=cube, chunks=CHUNKS["blocks"], compressors=None)
    is_wanted = np.zeros(SHAPE, bool)
    is_wanted[key] = True
    is_needed = is_wanted.reshape(48, 2, 4, 50, 4, 64).any((1, 3, 5))
    for place in np.argwhere(~is_needed):
        (tmp_path / "z/c" / "/".join(map(str, place))).write_text("damaged")
    assert np.array_equal(sw.open_zarr(array.store.root)[key].evaluate(), cube[key])
    assert spilled(context) == 0


def test_an_index_outside_a_store_is_an_error(stores):
    with pytest.raises(IndexError, match="96"):
        stores["blocks"][[0, 96]].evaluate()


@settings(max_examples=settings().max_examples // 2 + 1)
@given(data=st.data())
def test_any_chunks_give_numpys_values(tmp_path_factory, data):
    shape = data.draw(npst.array_shapes(min_dims=2, max_dims=3, min_side=20, max_side=45))
    chunks, others = (tuple(data.draw(st.integers(3, extent)) for extent in shape) for _ in range(2))
    values = np.arange(np.prod(shape)).reshape(shape) * 7 % 1009
    folder = tmp_path_factory.mktemp("random")
    array = sw.create_zarr(folder / "in", shape, chunks, "i8", compressor="none")
    array[...] = values
    part = tuple(slice(data.draw(st.integers(0, 5)), None, data.draw(st.integers(1, 2))) for _ in shape)
    axis = data.draw(st.integers(0, len(shape) - 1))
    picks = data.draw(st.lists(st.integers(-7, 6), min_size=1, max_size=2))
    with sw.Context(memory_limit=data.draw(st.sampled_from([2**20, 2**26])), spill_folder=folder):
        for job in (np.sum, np.argmin, np.diff, np.cumsum, lambda x, axis: np.take(x, picks, axis)):
            expected = job(values[part], axis=axis)
            out = sw.create_zarr(
                folder / "out", expected.shape, others[: expected.ndim], "i8", overwrite=True
            )
            out[...] = job(array[part], axis=axis)
            assert np.array_equal(out[...].evaluate(), expected)
