#include "runtime/io/zarr/writing/scratch.h"

#include <cerrno>
#include <map>
#include <mutex>
#include <system_error>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/io/zarr/store/ownership.h"
#include "runtime/io/zarr/store/store_path.h"
#include "runtime/io/zarr/writing/change_log.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

// It holds every process's folder, so that dead ones are found without listing the chunks.
constexpr std::string_view kScratchKey = ".spotweld.scratch";

struct ScratchRegistry {
  runtime::Mutex mutex;
  std::map<Identity, std::weak_ptr<Scratch>> folders;
};

ScratchRegistry& scratch_registry() {
  static auto* const kRegistry = new ScratchRegistry();
  return *kRegistry;
}

}  // namespace

std::shared_ptr<Scratch> Scratch::of(const FolderStore& array) {
  const Identity identity = array.identity();
  std::shared_ptr<Scratch> scratch;
  {
    const std::scoped_lock lock(scratch_registry().mutex);
    std::erase_if(scratch_registry().folders, [](const auto& entry) { return entry.second.expired(); });
    scratch = scratch_registry().folders[identity].lock();
  }
  // The user may have moved the array, or removed the folder.
  const auto is_there = [&](const FolderStore& store) { return store.stamp(scratch->folder_) != Stamp(); };
  if (scratch && scratch->is_own() && is_there(array) && is_there(scratch->array_)) return scratch;
  scratch = std::make_shared<Scratch>(array);
  const std::scoped_lock lock(scratch_registry().mutex);
  scratch_registry().folders[identity] = scratch;
  return scratch;
}

Scratch::Scratch(const FolderStore& array)
    : array_(real_path(array.root())),
      folder_(fmt::format("{}/{:016x}", kScratchKey, random_id())),
      lock_(array.lasting_lock(folder_)) {
  const std::string outer = array_.path_of(kScratchKey);
  // Another process removes the outer folder whenever it finds it empty.
  while (true) {
    if (!make_folder_like(array_.root(), outer)) {
      if (errno != EEXIST) break;
      sweep();
    }
    if (::mkdir(array_.path_of(folder_).c_str(), 0700) == 0) return;
    std::error_code ignored;
    if (errno != ENOENT || fs::is_symlink(outer, ignored)) break;
  }
  fail_from_errno(array.name(""), "write");
}

Scratch::~Scratch() {
  if (!is_own()) return;
  ::rmdir(array_.path_of(folder_).c_str());
  ::rmdir(array_.path_of(kScratchKey).c_str());
}

void Scratch::discard(const std::string& key) const noexcept {
  if (is_own()) ::unlink(array_.path_of(key).c_str());
}

void Scratch::sweep() const {
  const fs::path outer = array_.path_of(kScratchKey);
  std::error_code error;
  if (fs::is_symlink(outer, error)) return;
  for (fs::directory_iterator entry(outer, error); !error && entry != end(entry); entry.increment(error)) {
    const Lock of_dead_owner =
        array_.try_lock(fmt::format("{}/{}", kScratchKey, entry->path().filename().native()));
    std::error_code ignored;
    if (of_dead_owner) fs::remove_all(entry->path(), ignored);
  }
}

}  // namespace spotweld::io::zarr
