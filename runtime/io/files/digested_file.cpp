#include "runtime/io/files/digested_file.h"

#include <new>
#include <utility>

#include <xxhash.h>

#include "runtime/io/files/input_file.h"

namespace spotweld::io {

DigestedFile::DigestedFile(const std::filesystem::path& path) : DigestedFile(open_stored(path)) {}

DigestedFile::DigestedFile(std::unique_ptr<ByteSource> file)
    : ByteSource(file->name()), file_(std::move(file)), state_(XXH3_createState(), XXH3_freeState) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

std::size_t DigestedFile::read(std::span<char> buffer) {
  const std::size_t count = file_->read(buffer);
  XXH3_64bits_update(state_.get(), buffer.data(), count);
  bytes_read_ += static_cast<std::int64_t>(count);
  return count;
}

std::uint64_t DigestedFile::digest() const { return XXH3_64bits_digest(state_.get()); }

}  // namespace spotweld::io
