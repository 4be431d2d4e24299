#include "runtime/io/zarr/writing/fresh_nodes.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/zarr/store/fault.h"
#include "runtime/system/unicode.h"

namespace spotweld::io::zarr {
namespace {

constexpr std::int64_t kStringsInChunk = 1 << 16;

void make_fresh_folders(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(folder, "cannot create: " + error.message(), ErrorCode::io);
}

std::string little_endian_count(std::size_t count) {
  return {static_cast<char>(count), static_cast<char>(count >> 8), static_cast<char>(count >> 16),
          static_cast<char>(count >> 24)};
}

}  // namespace

void write_group(const std::filesystem::path& folder, int format, const std::string& attributes) {
  make_fresh_folders(folder);
  create_node(FolderStore(folder, Syncing::deferred), folder, new_group(folder, format), attributes);
}

StringArrayWriter::StringArrayWriter(const std::filesystem::path& folder, int format, std::string attributes,
                                     std::optional<Extents> shape)
    : store_(folder, Syncing::deferred),
      format_(format),
      attributes_(std::move(attributes)),
      shape_(std::move(shape)),
      metadata_{.order = c_order(shape_ ? shape_->size() : 1),
                .fields = {{.form = Field::Form::utf8}},
                .stages = {{.kind = Stage::Kind::zstd, .level = 3}},
                .keys_have_prefix = format == 3,
                .separator = format == 3 ? '/' : '.'} {
  make_fresh_folders(folder);
}

void StringArrayWriter::append(std::string_view text) {
  constexpr std::size_t kMostChunkBytes = std::size_t{1} << 31;
  if (find_invalid_utf8(text))
    fail(store_.name(""), fmt::format("string {}, {}, is not UTF-8", count_, excerpt(text)));
  if (chunk_.size() + text.size() + 4 * kStringsInChunk > kMostChunkBytes)
    fail(store_.name(""), "a chunk of strings would take 2 GiB or more", ErrorCode::overflow);
  chunk_.append(little_endian_count(text.size())).append(text);
  if (++count_ - written_ == kStringsInChunk && !shape_) write_chunk(kStringsInChunk);
}

// It is filled up to `length` with empty strings.
void StringArrayWriter::write_chunk(std::int64_t length) {
  chunk_.insert(0, little_endian_count(length));
  chunk_.append(4 * (length - (count_ - written_)), '\0');
  const std::string key = metadata_.key_of(shape_ ? Extents(shape_->size()) : Extents{written_ / length});
  make_fresh_folders(std::filesystem::path(store_.path_of(key)).parent_path());
  store_.stage(key, key, naming_faults(store_, key, [&] {
                 return coder_.encode(metadata_.stages, std::as_bytes(std::span(chunk_)));
               }));
  chunk_.clear();
  written_ = count_;
}

void StringArrayWriter::finish() {
  metadata_.shape = shape_.value_or(Extents{count_});
  if (volume_of(metadata_.shape) != count_)
    fail(store_.name(""),
         fmt::format("there are {} strings, but its shape has {}", count_, volume_of(metadata_.shape)));
  metadata_.chunks = shape_.value_or(Extents{std::min(count_, kStringsInChunk)});
  for (std::int64_t& extent : metadata_.chunks) extent = std::max<std::int64_t>(extent, 1);
  metadata_.files = metadata_.chunks;
  if (count_ > written_) write_chunk(volume_of(metadata_.chunks));
  create_node(store_, store_.name(""), new_array(store_.name(""), format_, metadata_), attributes_);
}

}  // namespace spotweld::io::zarr
