#include "runtime/io/zarr/writing/changes.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runtime/io/files/array_builder.h"
#include "runtime/io/zarr/metadata/anndata_rules.h"
#include "runtime/io/zarr/metadata/consolidated.h"
#include "runtime/io/zarr/writing/commit.h"
#include "runtime/io/zarr/writing/trim.h"

namespace spotweld::io::zarr {
namespace {

constexpr std::string_view kShapeLock = "shape";
// This file exists while chunks may hold values beyond the shape, and so outlasts a writer that is killed
// then.
constexpr std::string_view kExcessMark = ".spotweld.unfinished";

// The pin comes first, so that the shape's lock is that of the array that is there to stay.
struct ShapeLock {
  ShapeLock(const FolderStore& store, Hold hold) : pin(store.pin()), shape(store.lock(kShapeLock, hold)) {}

  Lock pin;
  Lock shape;
};

Array load_for(const std::shared_ptr<const FolderStore>& store, const Type& type) {
  Array array = load_array(store);
  if (writable_type(array) != type) {
    fail(array.name(),
         fmt::format("the values are {}, but the array holds {}\n  hint: convert them with cast",
                     type.to_string(), writable_type(array).to_string()),
         ErrorCode::type_mismatch);
  }
  return array;
}

void stage(const Array& array, const Region& region, const Feed& values, Staging& staging,
           const Workers& workers) {
  if (values.length == 0) return;
  const auto length_changed = [&] {
    fail(array.name(),
         fmt::format("there were {} values, but their number changed while they were being written",
                     values.length));
  };
  Writer writer(array, region, staging, workers);
  values.run(writer.batch_length(), [&](Bytes part) {
    if (std::ssize(part) / array.metadata.item_size() > writer.wanted()) length_changed();
    writer.push(part);
  });
  if (writer.wanted() > 0) length_changed();
}

// Writers of one region stage their files side by side, and take turns only to publish them.
void write_region(const FolderStore& store, const Array& array, const Region& region, const Reads& reads,
                  const std::function<void(Staging&)>& stage_files) {
  if (region.is_empty()) return;
  const LogPosition began = settled_position(store);
  Staging staging(store, array.metadata);
  stage_files(staging);
  staging.sync();
  ir::poll();
  {
    const Commit commit(store, array, reads);
    commit.rebase(staging, region, began);
    commit.prepare(staging, {region});
    staging.publish_chunks();
  }
  staging.sync_folders();
}

// What lies beyond `shape` along each of the axes that are marked.
std::vector<Region> regions_beyond(const Extents& shape, const std::vector<bool>& axes) {
  std::vector<Region> regions;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes[axis]) continue;
    Region& region = regions.emplace_back(Region::everything(shape.size()));
    region.starts[axis] = shape[axis];
    region.counts[axis] -= shape[axis];
  }
  return regions;
}

void clear_beyond(const FolderStore& store, const Array& array, const std::vector<bool>& axes,
                  const Workers& workers) {
  Staging staging(store, array.metadata);
  trim(store, array, axes, staging, workers.run);
  if (staging.files().empty()) return;
  staging.sync();
  {
    const Commit commit(store, array);
    commit.prepare(staging, regions_beyond(array.metadata.shape, axes));
    staging.publish_chunks();
  }
  staging.sync_folders();
}

void clear_excess(const FolderStore& store, const Array& array, const Workers& workers) {
  if (!store.open(kExcessMark)) return;
  clear_beyond(store, array, std::vector<bool>(array.metadata.shape.size(), true), workers);
  store.remove(kExcessMark);
}

// The mark need not be synced: the values that it tells of are never read, and growing clears them anyway.
void mark_excess(const FolderStore& store) { store.stage(kExcessMark, kExcessMark, {}); }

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

// The same for values of the shape `block`, in which an extent of -1 is what their count makes it.
Region added_region(const Array& array, std::size_t axis, std::int64_t count, Extents block) {
  const Extents& shape = array.metadata.shape;
  if (const auto unknown = std::ranges::find(block, -1);
      unknown != block.end() && block.size() == shape.size()) {
    *unknown = 1;
    const bool is_sound = std::ranges::min(block) >= 0;
    const std::int64_t rest = is_sound ? byte_count(block, 1).value_or(0) : 0;
    const auto index = static_cast<std::size_t>(unknown - block.begin());
    *unknown = rest > 0 ? count / rest : index == axis ? 0 : shape[index];
  }
  Extents wanted = shape;
  if (block.size() == shape.size()) wanted[axis] = std::max<std::int64_t>(block[axis], 0);
  if (block != wanted) {
    fail(array.name(), fmt::format("the shape ({}) does not fit ({}) along axis {}", fmt::join(block, ", "),
                                   fmt::join(shape, ", "), axis));
  }
  if (byte_count(block, 1) != count)
    fail(array.name(),
         fmt::format("there are {} values, but their shape is ({})", count, fmt::join(block, ", ")));
  Region region{Extents(shape.size()), Extents(shape.size(), 1), std::move(block)};
  region.starts[axis] = shape[axis];
  return region;
}

}  // namespace

Feed Feed::of(ScalarKind kind, Bytes numbers) {
  return {kind, std::ssize(numbers) / size_of(kind),
          [numbers](std::int64_t, const Take& take) { take(numbers); }};
}

Type writable_type(const Array& array) {
  const Field& field = array.metadata.fields.front();
  if (array.metadata.is_structured() || field.form != Field::Form::number)
    fail(array.name(), "an array of strings or of a structured type can only be read",
         ErrorCode::unsupported);
  if (const std::string& filter = array.metadata.lossy_filter; !filter.empty()) {
    fail(array.name(),
         fmt::format("it can only be read, since its filter '{}' would change the values", filter),
         ErrorCode::unsupported);
  }
  if (field.time && !field.time->is_native())
    fail(array.name(), fmt::format("an array of {} can only be read", field.time->name()),
         ErrorCode::unsupported);
  return field.type;
}

void assign(const std::shared_ptr<const FolderStore>& store, const std::vector<Subscript>& subscripts,
            const Feed& values, const Workers& workers) {
  const ShapeLock lock(*store, Hold::shared);
  const Array array = load_for(store, values.type);
  const Region region = resolve(array.name(), subscripts, array.metadata.shape);
  if (values.length != volume_of(region.counts)) {
    fail(array.name(), fmt::format("there are {} values, but the selection takes {}, in the shape ({})",
                                   values.length, volume_of(region.counts), fmt::join(region.counts, ", ")));
  }
  write_region(*store, array, region, values.reads,
               [&](Staging& staging) { stage(array, region, values, staging, workers); });
}

void assign(const std::shared_ptr<const FolderStore>& store, const std::vector<Subscript>& subscripts,
            const Type& type, ir::Scalar value, const Reads& reads, const Workers& workers) {
  const ShapeLock lock(*store, Hold::shared);
  const Array array = load_for(store, type);
  const Region region = resolve(array.name(), subscripts, array.metadata.shape);
  std::array<std::byte, sizeof value.bits> item{};
  value.store(item.data());
  write_region(*store, array, region, reads,
               [&](Staging& staging) { Writer(array, region, staging, workers).repeat(item.data()); });
}

// The chunks come first and the shape last, so that readers see all of the values or none.
std::int64_t append(const std::shared_ptr<const FolderStore>& store, std::int64_t axis, const Feed& values,
                    const Workers& workers, const std::optional<Extents>& block) {
  const ShapeLock lock(*store, Hold::exclusive);
  const Array array = load_for(store, values.type);
  const std::int64_t rank = std::ssize(array.metadata.shape);
  if (axis < -rank || axis >= rank)
    fail(array.name(), fmt::format("there is no axis {} in an array of {}", axis, rank),
         ErrorCode::out_of_range);
  if (axis < 0) axis += rank;
  const Region region =
      block ? added_region(array, axis, values.length, *block) : added_region(array, axis, values.length);
  Array grown = array;
  grown.metadata.shape[axis] += std::min(region.counts[axis], kLargestExtent + 1);
  check_shape(array, grown.metadata.shape);
  check_reshaping_in_anndata(array, grown.metadata.shape);

  clear_excess(*store, array, workers);
  Staging staging(*store, array.metadata);
  stage(grown, region, values, staging, workers);
  staging.stage_metadata(node_with_shape(grown));
  staging.sync();
  ir::poll();
  Consolidation consolidation(array.name());
  try {
    {
      const Commit commit(*store, array, values.reads);
      commit.prepare(staging, {region});
      mark_excess(*store);
      staging.publish_chunks();
    }
    staging.sync_folders();
    staging.publish_metadata();
  } catch (...) {
    try {
      clear_excess(*store, load_array(store), workers);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the mark stays, and the first error says more.
    }
    throw;
  }
  store->remove(kExcessMark);
  consolidation.update();
  return region.starts[axis];
}

// The shape comes first and the chunks last, so that no reader sees the fill value where values were.
void resize(const std::shared_ptr<const FolderStore>& store, const Extents& shape, const Workers& workers) {
  const ShapeLock lock(*store, Hold::exclusive);
  Array array = load_array(store);
  writable_type(array);
  check_shape(array, shape);
  check_reshaping_in_anndata(array, shape);
  clear_excess(*store, array, workers);
  std::vector<bool> shrinks;
  std::vector<bool> grows;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shrinks.push_back(shape[axis] < array.metadata.shape[axis]);
    grows.push_back(shape[axis] > array.metadata.shape[axis]);
  }
  // When zarr-python shrinks an array, it leaves the old values in the chunks at the new edge.
  if (std::count(grows.begin(), grows.end(), true) > 0) clear_beyond(*store, array, grows, workers);

  array.metadata.shape = shape;
  const bool has_excess = std::count(shrinks.begin(), shrinks.end(), true) > 0;
  Staging staging(*store, array.metadata);
  if (has_excess) trim(*store, array, shrinks, staging, workers.run);
  staging.stage_metadata(node_with_shape(array));
  staging.sync();
  ir::poll();
  Consolidation consolidation(array.name());
  {
    const Commit commit(*store, array);
    if (has_excess) {
      commit.prepare(staging, regions_beyond(shape, shrinks));
      mark_excess(*store);
    }
    staging.publish_metadata();
    consolidation.update();
    staging.publish_chunks();
  }
  staging.sync_folders();
  store->remove(kExcessMark);
}

}  // namespace spotweld::io::zarr
