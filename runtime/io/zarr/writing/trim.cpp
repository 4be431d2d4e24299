#include "runtime/io/zarr/writing/trim.h"

#include <algorithm>

#include "runtime/io/zarr/reading/chunk_file.h"
#include "runtime/io/zarr/reading/items.h"
#include "runtime/io/zarr/reading/tasks.h"

namespace spotweld::io::zarr {
namespace {

// The shape of the part of a tile that stays.
Extents kept_of(const Extents& tile, const Extents& place, const Extents& shape,
                const std::vector<bool>& has_excess) {
  Extents kept = tile;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (!has_excess[axis] || place[axis] < shape[axis] / tile[axis]) continue;
    kept[axis] = place[axis] == shape[axis] / tile[axis] ? shape[axis] % tile[axis] : 0;
  }
  return kept;
}

void trim_file(const ChunkFile& old, const Extents& file_place, const std::vector<bool>& has_excess,
               Staging& staging, Workspace& workspace) {
  const Metadata& metadata = old.array().metadata;
  const Extents strides = strides_of(metadata.chunks, metadata.order, metadata.item_size());
  Box chunks = Box::of(metadata.chunks_per_file());
  for (std::size_t axis = 0; axis < file_place.size(); ++axis) {
    chunks.begin[axis] = file_place[axis] * chunks.end[axis];
    chunks.end[axis] += chunks.begin[axis];
  }
  Buffer refilled;
  ChunkFileEdit edit(old);
  for (std::int64_t number = 0; number < chunks.volume(); ++number) {
    const Extents place = chunks.point_at(number);
    const std::int64_t slot = address_of(metadata, place).slot;
    const Extents kept = kept_of(metadata.chunks, place, metadata.shape, has_excess);
    if (kept == metadata.chunks) continue;
    if (volume_of(kept) == 0) {
      edit.set(slot, {});
    } else if (const auto before = workspace.items.first(metadata.chunk_size());
               old.decode(slot, workspace, before)) {
      const std::span<std::byte> after = refilled.first(before.size());
      fill_items(metadata, after);
      copy_box(kept, metadata.item_size(), {before.data(), strides}, {after.data(), strides});
      if (std::ranges::equal(before, after)) continue;
      edit.set(slot, is_all_fill(metadata, after) ? Bytes() : workspace.coder.encode(metadata.stages, after));
    }
  }
  if (const std::optional<Bytes> contents = edit.finish(workspace.coder))
    staging.stage(file_place, *contents);
}

}  // namespace

void trim(const FolderStore& store, const Array& array, const std::vector<bool>& has_excess, Staging& staging,
          const ir::RunTasks& run) {
  const Metadata& metadata = array.metadata;
  const std::vector<std::string> keys = store.list();
  Workspaces workspaces;
  for_each_number(run, std::ssize(keys), [&](std::int64_t number) {
    const std::optional<Extents> place = metadata.place_of(keys[number]);
    if (!place) return;
    const Extents kept = kept_of(metadata.files, *place, metadata.shape, has_excess);
    if (kept == metadata.files) return;
    if (std::ranges::count(kept, 0) > 0) return staging.stage(*place, {});
    const ChunkFile old(array, *place);
    old.naming_faults([&] {
      workspaces.lend([&](Workspace& workspace) { trim_file(old, *place, has_excess, staging, workspace); });
    });
  });
}

}  // namespace spotweld::io::zarr
