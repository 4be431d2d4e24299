#include "runtime/system/output_file.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <memory>
#include <optional>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/interpreter/watch.h"
#include "runtime/system/file_error.h"
#include "runtime/system/sync.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

// /dev/stdout leads to /proc/self/fd/1. Replacing the file behind that would cut off the shell's redirection.
std::optional<int> own_descriptor(const fs::path& path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored)) return std::nullopt;
  const std::string name = path.filename();
  int number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  return error == std::errc() && end == name.data() + name.size() ? std::optional(number) : std::nullopt;
}

// Unlike fs::canonical, this follows a link to a file that does not exist yet.
fs::path follow_links(const fs::path& start) {
  constexpr int kMostLinks = 40;
  fs::path path = start;
  for (int followed = 0; followed < kMostLinks; ++followed) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link || own_descriptor(path)) return path;
    path = path.parent_path() / next;
  }
  errno = ELOOP;
  fail_from_errno(start, "write");
}

}  // namespace

OutputFile::OutputFile(const fs::path& path, Access access) : name_(path), target_(follow_links(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  const std::optional<int> own = own_descriptor(target_);
  if (!own && (!fs::exists(status) || fs::is_regular_file(status))) {
    open_temporary();
    return;
  }
  (access == Access::sequential ? file_ : spooled_target_)
      .emplace(
          own ? ::fcntl(*own, F_DUPFD_CLOEXEC, 0) : ::open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY),
          name_, "write");
  if (file_) return;
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> spool(std::tmpfile(), close);
  file_.emplace(spool ? ::fcntl(::fileno(spool.get()), F_DUPFD_CLOEXEC, 0) : -1, name_,
                "create a temporary file");
}

void OutputFile::open_temporary() {
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  // A rename would replace even a read-only file.
  if (replaces && ::access(target_.c_str(), W_OK) != 0) fail_from_errno(name_, "write");
  fs::path path = temporary_beside(target_);
  file_.emplace(FileWriter::create_like(path, name_, replaces ? std::optional(old) : std::nullopt));
  staged_.emplace(std::move(path));
}

void OutputFile::write(std::span<const char> bytes) {
  constexpr std::size_t kLongestPiece = std::size_t{16} << 20;
  while (!bytes.empty()) {
    ir::poll();
    const std::size_t count = std::min(bytes.size(), kLongestPiece);
    file_->write({bytes.data(), count});
    bytes = bytes.subspan(count);
  }
}

void OutputFile::copy_spool_to_target() {
  file_->seek(0, SEEK_SET);
  std::string block(std::size_t{1} << 16, '\0');
  while (const ssize_t count = ::read(file_->descriptor(), block.data(), block.size())) {
    if (count < 0) fail_from_errno(name_, "read a temporary file");
    ir::poll();
    spooled_target_->write({block.data(), static_cast<std::size_t>(count)});
  }
  file_.emplace(std::move(*spooled_target_));
}

void OutputFile::commit() {
  if (spooled_target_) copy_spool_to_target();
  file_->flush();
  // Otherwise a power cut could leave the new name on a file whose data never reached the disk. What is
  // written in place may be a file too, as when the shell redirects /dev/stdout.
  struct stat status{};
  if (::fstat(file_->descriptor(), &status) == 0 && S_ISREG(status.st_mode))
    sync_descriptor(file_->descriptor(), name_);
  file_->close();
  if (!staged_) return;
  staged_->publish(target_, name_);
  sync_name(target_);
}

}  // namespace spotweld::io
