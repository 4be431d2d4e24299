#include "runtime/formats/output_folder.h"

#include <cstdio>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/formats/failure.h"

namespace spotweld::formats {

namespace fs = std::filesystem;

OutputFolder::OutputFolder(fs::path target) : target_(std::move(target)) {
  struct stat old{};
  const mode_t mode = ::stat(target_.c_str(), &old) == 0 ? (old.st_mode & 0777) | 0700 : 0777;
  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".spotweld-{:08x}{:08x}.tmp", random(), random());
  if (::mkdir(temporary_.c_str(), mode) != 0) fail_from_errno(target_, "create");
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove_all(temporary_, ignored);
}

void OutputFolder::add(const fs::path& name, fs::perms permissions,
                       const std::function<void(const Write&)>& fill) const {
  const fs::path path = temporary_ / name;
  const fs::path shown = target_ / name;
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) fail(shown, "cannot create: " + error.message(), ErrorCode::io);
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                static_cast<mode_t>(permissions & fs::perms::all));
  if (descriptor < 0) fail_from_errno(shown, "create");
  const auto close = [](std::FILE* file) { std::fclose(file); };
  std::unique_ptr<std::FILE, decltype(close)> file(::fdopen(descriptor, "wb"), close);
  if (!file) {
    ::close(descriptor);
    fail_from_errno(shown, "create");
  }
  fill([&](std::string_view bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) < bytes.size())
      fail_from_errno(shown, "write");
  });
  if (std::fclose(file.release()) != 0) fail_from_errno(shown, "write");
}

void OutputFolder::commit() {
  // Otherwise a power cut could leave the new name on files whose data never reached the disk. One sync of
  // the file system costs far less than one for each file.
  const int descriptor = ::open(temporary_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_from_errno(target_, "write");
  const bool is_synced = ::syncfs(descriptor) == 0;
  ::close(descriptor);
  if (!is_synced || std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_from_errno(target_, "write");
  temporary_.clear();
}

}  // namespace spotweld::formats
