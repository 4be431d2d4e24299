#include "runtime/formats/zarr/new_folder.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>

#include <fcntl.h>

#include "runtime/formats/failure.h"
#include "runtime/formats/zarr/consolidated.h"
#include "runtime/formats/zarr/folder_store.h"
#include "runtime/formats/zarr/node.h"
#include "runtime/formats/zarr/path_lock.h"

namespace spotweld::formats::zarr {

namespace fs = std::filesystem;

int format_for_new(const fs::path& target, std::optional<int> wanted) {
  constexpr int kUsualFormat = 3;
  if (wanted) return *wanted;
  std::error_code ignored;
  return format_around(fs::weakly_canonical(FolderStore(target).name(""), ignored)).value_or(kUsualFormat);
}

NewFolder::NewFolder(const fs::path& target, bool overwrites)
    : given_(FolderStore(target).name("")), overwrites_(overwrites) {
  std::error_code error;
  target_ = fs::weakly_canonical(given_, error);
  if (!error && !must_displace()) fs::create_directories(target_.parent_path(), error);
  if (error) fail(target, "cannot create: " + error.message(), ErrorCode::io);

  std::string name = target_.parent_path() / ".spotweld-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_from_errno(target_, "create");
  workshop_ = name;
  built_ = workshop_ / "new";
  if (fs::create_directory(built_, error)) return;
  ::remove(workshop_.c_str());
  fail(target_, "cannot create: " + error.message(), ErrorCode::io);
}

NewFolder::~NewFolder() {
  std::error_code ignored;
  fs::remove_all(workshop_, ignored);
}

bool NewFolder::must_displace() const {
  std::error_code ignored;
  const bool is_folder = fs::is_directory(target_, ignored);
  if (!fs::exists(target_, ignored) || (is_folder && fs::is_empty(target_, ignored))) return false;
  if (!is_folder || !has_metadata(target_))
    fail(target_, "cannot create: it exists, and is no zarr array or group", ErrorCode::io);
  if (!overwrites_)
    fail(target_, "cannot create: it exists\n  hint: set overwrite to replace it", ErrorCode::io);
  return true;
}

void NewFolder::commit() {
  const Lock old = lock_folder(target_, Hold::exclusive);
  // The new folder's writers wait too, until the groups around it know of it.
  const Lock built = lock_path(built_, Hold::exclusive);
  move_into_place();
  // The path that was given may have led through what is now replaced.
  std::error_code ignored;
  update_consolidated(fs::equivalent(given_, target_, ignored) ? given_ : target_);
}

void NewFolder::move_into_place() const {
  const fs::path old = workshop_ / "old";
  const bool displaces = must_displace();
  // Where the file system can swap the two, the target is never absent.
  if (displaces && ::renameat2(AT_FDCWD, built_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0)
    return;
  if (displaces && std::rename(target_.c_str(), old.c_str()) != 0) fail_from_errno(target_, "replace");
  if (std::rename(built_.c_str(), target_.c_str()) == 0) return;
  const int cause = errno;
  if (displaces) std::rename(old.c_str(), target_.c_str());
  errno = cause;
  fail_from_errno(target_, "create");
}

}  // namespace spotweld::formats::zarr
