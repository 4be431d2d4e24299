#include "runtime/formats/zarr/changes.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runtime/formats/zarr/consolidated.h"
#include "runtime/formats/zarr/trim.h"

namespace spotweld::formats::zarr {
namespace {

constexpr std::string_view kShapeLock = "shape";
// This file exists while chunks may hold values beyond the shape, and so outlasts a writer that is killed
// then.
constexpr std::string_view kExcessMark = ".spotweld.unfinished";

// The pin comes first, so that the shape's lock is that of the array that is there to stay.
struct ShapeLock {
  ShapeLock(const Store& store, Hold hold) : pin(store.pin()), shape(store.lock(kShapeLock, hold)) {}

  Lock pin;
  Lock shape;
};

Array load_for(const std::shared_ptr<const Store>& store, ScalarKind kind) {
  Array array = load_array(store);
  if (writable_kind(array) != kind) {
    fail(array.name(),
         fmt::format("the values are {}, but the array holds {}\n  hint: convert them with cast",
                     name_of(kind), name_of(writable_kind(array))),
         ErrorCode::type_mismatch);
  }
  return array;
}

void write(const Array& array, const Region& region, const Feed& values, const Workers& workers) {
  if (values.length == 0) return;
  const auto length_changed = [&] {
    fail(array.name(),
         fmt::format("there were {} values, but their number changed while they were being written",
                     values.length));
  };
  Writer writer(array, region, workers);
  values.run(writer.batch_length(), [&](Bytes part) {
    if (std::ssize(part) / size_of(values.kind) > writer.wanted()) length_changed();
    writer.push(part);
  });
  if (writer.wanted() > 0) length_changed();
}

void clear_excess(const Array& array, const Workers& workers) {
  if (!array.store->open(kExcessMark)) return;
  trim(array, std::vector<bool>(array.metadata.shape.size(), true), workers.run);
  array.store->remove(kExcessMark);
}

void check_shape(const Array& array, const Extents& shape) {
  const auto fits = [](std::int64_t extent) { return extent >= 0 && extent <= kLargestExtent; };
  if (shape.size() == array.metadata.shape.size() && std::ranges::all_of(shape, fits)) return;
  fail(array.name(), fmt::format("the new shape is ({}), but must have {} extents from 0 to 2^60",
                                 fmt::join(shape, ", "), array.metadata.shape.size()));
}

// The region that `count` values add along `axis`.
Region added_region(const Array& array, std::size_t axis, std::int64_t count) {
  Extents layer = array.metadata.shape;
  layer[axis] = 1;
  Region region = resolve(array.name(), {}, layer);
  const std::int64_t layer_length = volume_of(layer);
  if (layer_length == 0 ? count > 0 : count % layer_length != 0) {
    fail(array.name(),
         fmt::format("there are {} values, but each index of axis {} takes {}, since the shape is ({})",
                     count, axis, layer_length, fmt::join(array.metadata.shape, ", ")));
  }
  region.starts[axis] = array.metadata.shape[axis];
  region.counts[axis] = count == 0 ? 0 : count / layer_length;
  return region;
}

}  // namespace

Feed Feed::of(ScalarKind kind, Bytes numbers) {
  return {kind, std::ssize(numbers) / size_of(kind),
          [numbers](std::int64_t, const Take& take) { take(numbers); }};
}

ScalarKind writable_kind(const Array& array) {
  const Field& field = array.metadata.fields.front();
  if (array.metadata.is_structured() || field.form != Field::Form::number)
    fail(array.name(), "an array of strings or of a structured type can only be read",
         ErrorCode::unsupported);
  return field.kind;
}

void assign(const std::shared_ptr<const Store>& store, const std::vector<Subscript>& subscripts,
            const Feed& values, const Workers& workers) {
  const ShapeLock lock(*store, Hold::shared);
  const Array array = load_for(store, values.kind);
  const Region region = resolve(array.name(), subscripts, array.metadata.shape);
  if (values.length != volume_of(region.counts)) {
    fail(array.name(), fmt::format("there are {} values, but the selection takes {}, in the shape ({})",
                                   values.length, volume_of(region.counts), fmt::join(region.counts, ", ")));
  }
  write(array, region, values, workers);
}

void assign(const std::shared_ptr<const Store>& store, const std::vector<Subscript>& subscripts,
            ir::Scalar value, const Workers& workers) {
  const ShapeLock lock(*store, Hold::shared);
  const Array array = load_for(store, value.kind);
  const Region region = resolve(array.name(), subscripts, array.metadata.shape);
  std::array<std::byte, sizeof value.bits> item{};
  value.store(item.data());
  if (volume_of(region.counts) > 0) Writer(array, region, workers).repeat(item.data());
}

// The chunks come first and the shape last, so that readers see all of the values or none.
std::int64_t append(const std::shared_ptr<const Store>& store, std::int64_t axis, const Feed& values,
                    const Workers& workers) {
  const ShapeLock lock(*store, Hold::exclusive);
  const Array array = load_for(store, values.kind);
  const std::int64_t rank = std::ssize(array.metadata.shape);
  if (axis < -rank || axis >= rank)
    fail(array.name(), fmt::format("there is no axis {} in an array of {}", axis, rank),
         ErrorCode::out_of_range);
  if (axis < 0) axis += rank;
  const Region region = added_region(array, axis, values.length);
  Array grown = array;
  grown.metadata.shape[axis] += std::min(region.counts[axis], kLargestExtent + 1);
  check_shape(array, grown.metadata.shape);

  clear_excess(array, workers);
  store->replace(kExcessMark, {});
  try {
    write(grown, region, values, workers);
    save_shape(grown);
  } catch (...) {
    try {
      clear_excess(array, workers);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the mark stays, and the first error says more.
    }
    throw;
  }
  store->remove(kExcessMark);
  update_consolidated(array.name());
  return region.starts[axis];
}

void resize(const std::shared_ptr<const Store>& store, const Extents& shape, const Workers& workers) {
  const ShapeLock lock(*store, Hold::exclusive);
  Array array = load_array(store);
  writable_kind(array);
  check_shape(array, shape);
  clear_excess(array, workers);
  std::vector<bool> shrinks;
  std::vector<bool> grows;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shrinks.push_back(shape[axis] < array.metadata.shape[axis]);
    grows.push_back(shape[axis] > array.metadata.shape[axis]);
  }
  // When zarr-python shrinks an array, it leaves the old values in the chunks at the new edge.
  if (std::count(grows.begin(), grows.end(), true) > 0) trim(array, grows, workers.run);
  array.metadata.shape = shape;
  const bool has_excess = std::count(shrinks.begin(), shrinks.end(), true) > 0;
  if (has_excess) store->replace(kExcessMark, {});
  save_shape(array);
  update_consolidated(array.name());
  if (!has_excess) return;
  trim(array, shrinks, workers.run);
  store->remove(kExcessMark);
}

}  // namespace spotweld::formats::zarr
