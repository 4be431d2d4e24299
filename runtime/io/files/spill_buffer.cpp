#include "runtime/io/files/spill_buffer.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {

void SpillBuffer::append(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  size_ += bytes.size();
  if (!file_ && size_ > most_held_) spill();
  if (file_) return write(bytes);
  std::memcpy(held_.extend(bytes.size()).data(), bytes.data(), bytes.size());
}

MappedFile SpillBuffer::finish() && {
  if (!file_) {
    const DenseArray array = std::move(held_).finish(ScalarKind::u8, {});
    return {{static_cast<const char*>(array.data.get()), size_}, array.data};
  }
  if (std::fflush(file_.get()) != 0) fail_to("write");
  return map_descriptor(::fileno(file_.get()), folder_);
}

void SpillBuffer::spill() {
  std::error_code error;
  folder_ = std::filesystem::temp_directory_path(error);
  if (error) fail("TMPDIR", "cannot hold a temporary file: " + error.message(), ErrorCode::io);
  std::string path = folder_ + "/spotweld-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to("create");
  ::unlink(path.c_str());
  file_.reset(::fdopen(descriptor, "wb"));
  if (!file_) {
    ::close(descriptor);
    fail_to("create");
  }
  if (!held_.bytes().empty()) write(std::as_bytes(held_.bytes()));
  held_ = {};
}

void SpillBuffer::write(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) < bytes.size()) fail_to("write");
}

void SpillBuffer::fail_to(const std::string& action) const {
  fail(folder_,
       fmt::format("cannot {} a temporary file: {}\n  hint: set TMPDIR to a folder that has room", action,
                   std::generic_category().message(errno)),
       ErrorCode::io);
}

}  // namespace spotweld::io
