#include "runtime/io/zarr/writing/staging.h"

#include <cerrno>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include "runtime/io/zarr/store/ownership.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

std::string folder_of(const std::string& key) {
  const std::size_t slash = key.rfind('/');
  return key.substr(0, slash == std::string::npos ? 0 : slash);
}

// Adds to `grown` each folder that gains one.
void make_folder(const FolderStore& store, const std::string& key, std::set<std::string>& grown) {
  if (key.empty() || store.stamp(key) != Stamp()) return;
  make_folder(store, folder_of(key), grown);
  if (!make_folder_like(store.root(), store.path_of(key)) && errno != EEXIST)
    fail_from_errno(store.name(key), "create");
  grown.insert(folder_of(key));
}

}  // namespace

Staging::~Staging() {
  for (const auto& [place, staged] : files_) {
    if (!staged.empty()) scratch_->discard(staged);
  }
  if (!staged_metadata_.empty()) scratch_->discard(staged_metadata_);
}

std::unique_ptr<StoredFile> Staging::open(std::string_view key) const {
  const std::optional<Extents> place = metadata_.place_of(key);
  const std::scoped_lock lock(mutex_);
  const auto found = place ? files_.find(*place) : files_.end();
  if (found == files_.end() || found->second.empty()) return nullptr;
  std::unique_ptr<StoredFile> file = store_.open(found->second);
  if (!file) fail(name(key), "its new contents were removed before they were published", ErrorCode::io);
  return file;
}

std::string Staging::write(std::string_view key, Bytes contents) {
  std::string staged = scratch_->new_key();
  store_.stage(staged, key, contents);
  const std::scoped_lock lock(mutex_);
  unsynced_.insert(staged);
  return staged;
}

void Staging::stage(const Extents& place, Bytes contents) {
  std::string staged = contents.empty() ? std::string() : write(metadata_.key_of(place), contents);
  const std::scoped_lock lock(mutex_);
  const std::string earlier = std::exchange(files_[place], std::move(staged));
  if (earlier.empty()) return;
  unsynced_.erase(earlier);
  scratch_->discard(earlier);
}

void Staging::stage_metadata(const Node& node) {
  metadata_key_ = node.key();
  staged_metadata_ = write(metadata_key_, std::as_bytes(std::span(node.text)));
}

void Staging::sync() {
  store_.sync({unsynced_.begin(), unsynced_.end()});
  unsynced_.clear();
}

// New folders are synced at once, since the next writer takes any folder that it finds to be safe.
void Staging::prepare_folders() {
  std::set<std::string> grown;
  for (const auto& [place, staged] : files_) {
    const std::string key = metadata_.key_of(place);
    const std::string folder = folder_of(key);
    if (folders_.contains(folder) || (staged.empty() && store_.stamp(key) == Stamp())) continue;
    make_folder(store_, folder, grown);
    if (::faccessat(AT_FDCWD, store_.path_of(folder + (folder.empty() ? "" : "/")).c_str(), W_OK | X_OK,
                    AT_EACCESS) != 0)
      fail_from_errno(store_.name(key), "write");
    folders_.insert(folder);
  }
  store_.sync({grown.begin(), grown.end()});
}

void Staging::publish_chunks() {
  for (auto& [place, staged] : files_) {
    if (staged.empty()) {
      store_.remove(metadata_.key_of(place));
    } else {
      store_.publish(staged, metadata_.key_of(place));
      staged.clear();
    }
  }
  files_.clear();
}

void Staging::sync_folders() const { store_.sync({folders_.begin(), folders_.end()}); }

void Staging::publish_metadata() {
  store_.publish(staged_metadata_, metadata_key_);
  staged_metadata_.clear();
  store_.sync({""});
}

}  // namespace spotweld::io::zarr
