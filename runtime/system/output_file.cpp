#include "runtime/system/output_file.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <optional>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ir/interpreter/watch.h"
#include "runtime/system/file_error.h"
#include "runtime/system/permissions.h"
#include "runtime/system/sync.h"
#include "runtime/system/temporary_name.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferSize = std::size_t{1} << 16;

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

OutputFile::Temporary::~Temporary() {
  if (!path.empty()) ::unlink(path.c_str());
}

OutputFile::OutputFile(const fs::path& path, Access access) : name_(path), target_(follow_links(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  if (const auto descriptor = own_descriptor(target_)) {
    stream_ = adopt(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), "write");
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    stream_ = adopt(::open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY), "write");
  } else {
    open_temporary();
    return;
  }
  if (access == Access::sequential) return;
  spooled_target_ = std::exchange(stream_, Stream(std::tmpfile()));
  if (!stream_) fail_from_errno(name_, "create a temporary file");
}

OutputFile::Stream OutputFile::adopt(int descriptor, const char* action) const {
  if (descriptor < 0) fail_from_errno(name_, action);
  Stream stream(::fdopen(descriptor, "wb"));
  if (stream) return stream;
  ::close(descriptor);
  fail_from_errno(name_, action);
}

void OutputFile::open_temporary() {
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  // A rename would replace even a read-only file.
  if (replaces && ::access(target_.c_str(), W_OK) != 0) fail_from_errno(name_, "write");
  const mode_t mode = replaces ? old.st_mode & 0777 : 0666;

  // mkstemp makes files private, and the umask cannot be read safely among threads to undo that.
  fs::path path = temporary_beside(target_);
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor >= 0) temporary_.path = std::move(path);
  stream_ = adopt(descriptor, "create");
  if (replaces) inherit_permissions(descriptor, old);
}

void OutputFile::write(std::span<const char> bytes) {
  constexpr std::size_t kLongestPiece = std::size_t{16} << 20;
  while (!bytes.empty()) {
    ir::poll();
    const std::size_t count = std::min(bytes.size(), kLongestPiece);
    if (std::fwrite(bytes.data(), 1, count, stream_.get()) < count) fail_from_errno(name_, "write");
    bytes = bytes.subspan(count);
  }
}

void OutputFile::seek(std::int64_t offset, int whence) {
  if (::fseeko(stream_.get(), offset, whence) != 0) fail_from_errno(name_, "write");
}

std::int64_t OutputFile::tell() const { return ::ftello(stream_.get()); }

void OutputFile::copy_spool_to_target() {
  seek(0, SEEK_SET);
  const Stream spool = std::exchange(stream_, std::move(spooled_target_));
  std::string block(kBufferSize, '\0');
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), spool.get())) {
    write(std::span(block).first(count));
  }
  if (std::ferror(spool.get())) fail_from_errno(name_, "read a temporary file");
}

void OutputFile::commit() {
  if (spooled_target_) copy_spool_to_target();
  const bool renames = !temporary_.path.empty();
  if (std::fflush(stream_.get()) != 0) fail_from_errno(name_, "write");
  // Otherwise a power cut could leave the new name on a file whose data never reached the disk. What is
  // written in place may be a file too, as when the shell redirects /dev/stdout.
  struct stat status{};
  const int descriptor = ::fileno(stream_.get());
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) sync_descriptor(descriptor, name_);
  if (std::fclose(stream_.release()) != 0) fail_from_errno(name_, "write");
  if (!renames) return;
  if (std::rename(temporary_.path.c_str(), target_.c_str()) != 0) fail_from_errno(name_, "write");
  temporary_.path.clear();
  sync_name(target_);
}

}  // namespace spotweld::io
