#include "runtime/io/zarr/writing/snapshot.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <xxhash.h>

#include "runtime/io/zarr/store/store_path.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

using Snapshots = std::vector<std::shared_ptr<Snapshot>>;

// No snapshot may be destroyed while the mutex is held, since its destructor takes the mutex.
struct Registry {
  runtime::Mutex mutex;
  std::map<Identity, std::map<const Snapshot*, std::weak_ptr<Snapshot>>> live;
};

Registry& registry() {
  static auto* const kRegistry = new Registry();
  return *kRegistry;
}

std::scoped_lock<runtime::Mutex> lock_snapshots() { return std::scoped_lock(registry().mutex); }

// What `work` gives while the mutex is held.
template <class Work>
auto locked(const Work& work) {
  const auto lock = lock_snapshots();
  return work();
}

// The caller holds the mutex.
void add_live(const Identity& identity, Snapshots& snapshots) {
  const auto found = registry().live.find(identity);
  if (found == registry().live.end()) return;
  snapshots.reserve(snapshots.size() + found->second.size());
  for (const auto& [address, weak] : found->second) {
    if (std::shared_ptr<Snapshot> snapshot = weak.lock()) snapshots.push_back(std::move(snapshot));
  }
}

// Unlike a thread's id, it is never reused.
std::uint64_t this_writer() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const std::uint64_t number = ++count;
  return number;
}

// The upper half of a commit's id is the same for all commits of one thread.
constexpr std::uint64_t kThreadBits = ~std::uint64_t{0} << 32;

std::uint64_t this_thread_bits() {
  thread_local const std::uint64_t bits = random_id() & kThreadBits;
  return bits;
}

std::uint64_t hash_of(const Region& region) {
  std::uint64_t hash = 0;
  for (const Extents* part : {&region.starts, &region.steps, &region.counts})
    hash = XXH3_64bits_withSeed(part->data(), std::span(*part).size_bytes(), hash);
  return hash;
}

// Calls `work` with the place of each of `files` that `region` takes an index from.
template <class Work>
void for_each_covered(const Region& region, const Extents& tile, const Staging::Files& files,
                      const Work& work) {
  if (region.is_empty()) return;
  Extents first = tile;
  Extents last = tile;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    first[axis] = region.starts[axis] / tile[axis];
    last[axis] = region.index(axis, region.counts[axis] - 1) / tile[axis];
  }
  for (auto file = files.lower_bound(first); file != files.end() && file->first <= last; ++file) {
    if (covers(region, tile, file->first)) work(file->first);
  }
}

// Whether two regions, of which neither is empty, may take indices from one tile.
bool may_share_tile(const Region& one, const Region& other, const Extents& tile) {
  const auto is_before = [&](const Region& first, const Region& second, std::size_t axis) {
    return first.index(axis, first.counts[axis] - 1) / tile[axis] < second.starts[axis] / tile[axis];
  };
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (is_before(one, other, axis) || is_before(other, one, axis)) return false;
  }
  return true;
}

constexpr std::string_view kReadHint =
    "\n  hint: a new read gives the new values; to keep the old ones, evaluate or persist them first";

}  // namespace

/// An old file under a second name in the scratch folder, or the fact that there was no file.
struct Snapshot::SavedFile {
  SavedFile(const FolderStore& store, const std::string& original, std::shared_ptr<Scratch> folder)
      : scratch(std::move(folder)), stamp(store.stamp(original)) {
    if (stamp == Stamp()) return;
    key = scratch->new_key();
    const std::string from = store.path_of(original);
    const std::string to = store.path_of(key);
    if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
    // Not every file system has hard links, and another user's file may not be linked.
    std::error_code error;
    if (fs::copy_file(from, to, error)) return;
    scratch->discard(key);
    fail(store.name(original), "cannot save it for a lazy read: " + error.message(), ErrorCode::io);
  }
  SavedFile(const SavedFile&) = delete;
  SavedFile& operator=(const SavedFile&) = delete;
  ~SavedFile() {
    if (!key.empty()) scratch->discard(key);
  }

  std::shared_ptr<Scratch> scratch;
  Stamp stamp;
  std::string key;
};

std::shared_ptr<Snapshot> Snapshot::take(const FolderStore& store, const std::vector<Subscript>& subscripts) {
  constexpr int kMostAttempts = 100;
  for (int attempt = 1;; ++attempt) {
    const Identity identity = store.identity();
    const Lock between_commits = store.lock_to_read(kCommitLock);
    auto snapshot = std::make_shared<Snapshot>(store, identity, subscripts);
    locked([&] { registry().live[identity][snapshot.get()] = snapshot; });
    // No lock keeps out an overwrite, or the writer that makes the lock file.
    const bool missed_first_writer = !between_commits && attempt == 1 && store.stamp(kLockKey) != Stamp();
    if ((store.identity() == identity && !missed_first_writer) || attempt == kMostAttempts) return snapshot;
  }
}

Snapshot::Snapshot(const FolderStore& store, Identity identity, const std::vector<Subscript>& subscripts)
    : path_(real_path(store.root())),
      identity_(identity),
      position_(log_position(store)),
      array_(load_array(std::make_shared<const FolderStore>(store))),
      region_(resolve(array_.name(), subscripts, array_.metadata.shape)),
      stamps_(store, array_.metadata, region_),
      folder_(std::make_shared<const FolderStore>(path_)) {}

Snapshot::~Snapshot() {
  const auto lock = lock_snapshots();
  const auto found = registry().live.find(identity_);
  if (found == registry().live.end()) return;
  found->second.erase(this);
  if (found->second.empty()) registry().live.erase(found);
}

Array Snapshot::array() const { return {shared_from_this(), array_.node, array_.metadata}; }

bool Snapshot::was_within(const fs::path& folder) const { return is_within(path_, folder); }

// The checks come after the opening, so that they vouch for the file, or for its absence.
std::unique_ptr<StoredFile> Snapshot::open(std::string_view key_view) const {
  const std::string key(key_view);
  const auto locate = [&] {
    const auto lock = lock_snapshots();
    const auto found = saved_.find(key);
    return std::pair(folder_, found == saved_.end() ? nullptr : found->second.get());
  };
  while (true) {
    const auto location = locate();
    const auto& [folder, saved] = location;
    std::unique_ptr<StoredFile> file;
    if (saved == nullptr || !saved->key.empty()) file = folder->open(saved == nullptr ? key : saved->key);
    check_readable();
    if (locate() != location) continue;
    if (saved != nullptr && !saved->key.empty() && !file)
      fail(name(key), "the copy that was saved for a lazy read has been removed", ErrorCode::io);
    check_stamp(key, saved != nullptr ? saved->stamp : file ? file->stamp() : Stamp());
    return file;
  }
}

void Snapshot::check_stamp(const std::string& key, Stamp stamp) const {
  if (!stamps_.has_changed(key, stamp)) return;
  const std::optional<Extents> place = array_.metadata.place_of(key);
  const auto explains = [&](const Region& region) {
    return place && covers(region, array_.metadata.files, *place);
  };
  if (locked([&] { return std::ranges::any_of(beside_, explains); })) return;
  fail(name(key), fmt::format("another program has changed it since this lazy read was built{}", kReadHint),
       ErrorCode::io);
}

void Snapshot::catch_up() const {
  const auto state = [&] { return std::pair(folder_, position_); };
  while (true) {
    const auto before = locked(state);
    const LogTail tail = read_log(*before.first, region_.starts.size(), before.second);
    const bool is_same_array = before.first->identity() == identity_;
    const auto lock = lock_snapshots();
    if (state() != before) continue;
    if (is_same_array) return apply(tail);
    loss_ = Loss::replaced;
    return;
  }
}

// The caller holds the mutex.
void Snapshot::apply(const LogTail& tail) const {
  const bool is_same_log = position_.epoch == 0 || position_.epoch == tail.end.epoch;
  position_ = tail.end;
  if (!tail.changes) {
    if (loss_ == Loss::none) loss_ = is_same_log ? Loss::forgotten : Loss::replaced;
    return;
  }
  for (const auto& [commit, region] : *tail.changes) {
    if (commit == own_commit_ || region.is_empty() || region_.is_empty()) continue;
    if (overlap(region, region_)) {
      loss_ = Loss::changed;
    } else if (may_share_tile(region, region_, array_.metadata.files)) {
      beside_.insert(region);
    }
  }
}

void Snapshot::check_readable() const {
  catch_up();
  const Loss loss = locked([&] { return loss_; });
  if (loss == Loss::none) return;
  const std::string cause = loss == Loss::changed    ? "another process has changed it"
                            : loss == Loss::outdated ? "a pickle holds only its path, and it has been changed"
                            : loss == Loss::replaced
                                ? "it has been overwritten, moved or removed"
                                : "other processes have written to it too often to trace";
  fail(name(""), fmt::format("{} since this lazy read was built{}", cause, kReadHint), ErrorCode::io);
}

bool Snapshot::have_others_spared(const std::vector<Run>& runs) const {
  const Folder folder = locked([&] { return loss_ == Loss::none && owners_.empty() ? folder_ : nullptr; });
  if (!folder) return false;
  std::optional<std::vector<Change>> changes =
      read_log(*folder, region_.starts.size(), first_position_).changes;
  if (!changes) return false;
  std::erase_if(*changes,
                [](const Change& change) { return (change.commit & kThreadBits) == this_thread_bits(); });
  const Box whole = Box::of(region_.counts);
  for (const auto& [begin, end] : runs) {
    const std::int64_t count = std::min(end, whole.volume()) - begin;
    if (count <= 0) continue;
    for (const Box& box : whole.split(begin, count)) {
      const Region part = region_.part(box);
      if (std::ranges::any_of(*changes, [&](const Change& change) { return overlap(change.region, part); }))
        return false;
    }
  }
  return true;
}

void Snapshot::check_no_other_writer(const std::optional<std::vector<Run>>& used) const {
  catch_up();
  {
    const auto lock = lock_snapshots();
    if (loss_ == Loss::none && !has_several_writers_ && (writer_ == 0 || writer_ == this_writer())) return;
  }
  if (used && have_others_spared(*used)) return;
  fail(name(""),
       "another writer has changed what these values read from it, so nothing was written\n"
       "  hint: evaluate or persist what writers share, such as a mean, before any of them writes\n"
       "  hint: give each writer a read of just its own elements, by indexing the open array\n"
       "  hint: to build on the other's values, as z[:] += 1 does, read again and repeat the write",
       ErrorCode::io);
}

// The caller holds the mutex.
void Snapshot::note_writer() {
  has_several_writers_ |= writer_ != 0 && writer_ != this_writer();
  writer_ = this_writer();
}

std::optional<Snapshot::Version> Snapshot::version() const {
  catch_up();
  const auto lock = lock_snapshots();
  if (loss_ != Loss::none || writer_ != 0 || region_.is_empty()) return std::nullopt;
  return Version{position_.epoch, position_.count, hash_of(region_)};
}

void Snapshot::require(const Version& version) {
  const Folder folder = locked([&] { return folder_; });
  const LogTail tail = read_log(*folder, region_.starts.size(), {version[0], version[1]});
  const auto overlaps = [&](const Change& change) { return overlap(change.region, region_); };
  const auto lock = lock_snapshots();
  if (!tail.changes) {
    loss_ = version[0] == tail.end.epoch ? Loss::forgotten : Loss::replaced;
  } else if (version[2] != hash_of(region_) || std::ranges::any_of(*tail.changes, overlaps)) {
    loss_ = Loss::outdated;
  }
}

void Snapshot::before_commit(const FolderStore& store, const Metadata& metadata, const Staging& staging,
                             const std::vector<Region>& regions) {
  const Identity identity = store.identity();
  Snapshots live;
  locked([&] { add_live(identity, live); });
  const LogPosition before = log_position(store);
  std::shared_ptr<Scratch> scratch;
  std::unordered_map<std::string, std::shared_ptr<const SavedFile>> saved;
  for (const std::shared_ptr<Snapshot>& snapshot : live) {
    if (locked([&] { return snapshot->position_; }) != before) snapshot->catch_up();
    // A folder that keeps its identity may have been emptied and given another array.
    if (snapshot->array_.metadata.files != metadata.files) locked([&] { snapshot->loss_ = Loss::replaced; });
    if (locked([&] { return snapshot->loss_; }) != Loss::none) continue;
    for_each_covered(snapshot->region_, metadata.files, staging.files(), [&](const Extents& place) {
      const std::string key = metadata.key_of(place);
      if (locked([&] { return snapshot->saved_.contains(key); })) return;
      if (!scratch) scratch = Scratch::of(store);
      std::shared_ptr<const SavedFile>& file = saved[key];
      if (!file) file = std::make_shared<const SavedFile>(store, key, scratch);
      const auto lock = lock_snapshots();
      snapshot->saved_.emplace(key, file);
    });
  }

  const std::uint64_t commit = this_thread_bits() | (random_id() & ~kThreadBits);
  std::vector<Change> changes;
  for (const Region& region : regions) changes.push_back({commit, region});
  {
    const auto lock = lock_snapshots();
    for (const std::shared_ptr<Snapshot>& snapshot : live) snapshot->own_commit_ = commit;
  }
  const LogPosition after = append_to_log(store, metadata.shape.size(), changes);
  const auto lock = lock_snapshots();
  for (const std::shared_ptr<Snapshot>& snapshot : live) {
    if (snapshot->loss_ != Loss::none) continue;
    snapshot->position_ = after;
    const auto overlaps = [&](const Region& region) { return overlap(region, snapshot->region_); };
    if (std::ranges::any_of(regions, overlaps)) snapshot->note_writer();
  }
}

// The mutex is held throughout, so a reader that looked in the old place afterwards finds out, and tries
// again.
void Snapshot::follow_move(const fs::path& from, const fs::path& to, const std::shared_ptr<const void>& owner,
                           const std::function<void()>& move) {
  Snapshots live;
  const auto lock = lock_snapshots();
  for (const auto& [identity, snapshots] : registry().live) add_live(identity, live);
  move();
  for (const std::shared_ptr<Snapshot>& snapshot : live) {
    const fs::path path = snapshot->folder_->name("");
    if (!is_within(path, from)) continue;
    snapshot->folder_ =
        std::make_shared<const FolderStore>(path == from ? to : to / path.lexically_relative(from));
    snapshot->owners_.push_back(owner);
    snapshot->note_writer();
  }
}

}  // namespace spotweld::io::zarr
