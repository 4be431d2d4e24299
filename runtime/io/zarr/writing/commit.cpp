#include "runtime/io/zarr/writing/commit.h"

#include <algorithm>

#include "runtime/io/zarr/reading/reader.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/writing/writer.h"

namespace spotweld::io::zarr {
namespace {

// Unlike the context's threads, this reports no progress, whose callback might wait for the commit lock.
void run_unwatched(std::size_t count, const std::function<void(std::size_t)>& task) {
  for (std::size_t number = 0; number < count; ++number) task(number);
}

// Lays the staged values of `part`, which lies in one file, over that file as it is now.
void restage(const Array& array, Staging& staging, const Region& part) {
  Array staged = array;
  staged.store = {std::shared_ptr<const Store>(), &staging};
  Reader reader(std::move(staged), array.metadata.fields.front(), part);
  const Box whole = Box::of(part.counts);
  Buffer buffer;
  const std::span<std::byte> values =
      naming_faults(staging, "", [&] { return buffer.first(whole.volume() * array.metadata.item_size()); });
  reader.read(whole, 0, whole.volume(), values.data(), run_unwatched);
  Writer(array, part, staging, {run_unwatched}).push(values);
}

}  // namespace

Commit::Commit(const FolderStore& store, const Array& array, const Reads& reads)
    : store_(store), array_(array), lock_(store.lock(kCommitLock, Hold::exclusive)) {
  check_reads(reads, store.root());
}

void Commit::rebase(Staging& staging, const Region& region, LogPosition began) const {
  const Metadata& metadata = array_.metadata;
  const std::optional<std::vector<Change>> changes = read_log(store_, metadata.shape.size(), began).changes;
  if (changes && changes->empty()) return;
  const Grid files(region, metadata.files);
  const Box pieces = files.pieces_in(files.whole());
  for (std::int64_t number = 0; number < pieces.volume(); ++number) {
    const Extents piece = pieces.point_at(number);
    if (files.is_total(piece, metadata.shape)) continue;
    const Extents place = files.tile_of(piece);
    const auto has_replaced = [&](const Change& change) {
      return covers(change.region, metadata.files, place);
    };
    if (!changes || std::ranges::any_of(*changes, has_replaced))
      restage(array_, staging, region.part(files.box_of(piece)));
  }
}

void Commit::prepare(Staging& staging, const std::vector<Region>& regions) const {
  staging.sync();
  staging.prepare_folders();
  Snapshot::before_commit(store_, array_.metadata, staging, regions);
}

LogPosition settled_position(const FolderStore& store) {
  const Lock lock = store.lock(kCommitLock, Hold::shared);
  return log_position(store);
}

void check_reads(const Reads& reads, const std::filesystem::path& folder) {
  if (reads.empty()) return;
  const std::filesystem::path real = real_path(folder);
  for (const auto& [snapshot, used] : reads) {
    if (snapshot->was_within(real)) snapshot->check_no_other_writer(used);
  }
}

}  // namespace spotweld::io::zarr
