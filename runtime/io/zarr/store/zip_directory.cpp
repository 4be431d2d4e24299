#include "runtime/io/zarr/store/zip_directory.h"

#include <algorithm>
#include <deque>
#include <future>
#include <string_view>

#include <xxhash.h>

#include "ir/interpreter/watch.h"
#include "runtime/io/files/fault.h"

namespace spotweld::io::zarr {
namespace {

// In a field of 32 bits, it says that the value is in a field of 64.
constexpr std::int64_t kSeeZip64 = 0xFFFFFFFF;

[[noreturn]] void refuse_zip() { throw Fault("the zip file is truncated or damaged"); }

std::string_view part_of(std::string_view bytes, std::size_t at, std::size_t size) {
  if (at > bytes.size() || size > bytes.size() - at) refuse_zip();
  return bytes.substr(at, size);
}

std::int64_t number_at(std::string_view bytes, std::size_t at, std::size_t size) {
  const std::string_view little_endian = part_of(bytes, at, size);
  std::uint64_t number = 0;
  for (std::size_t i = size; i-- > 0;) number = number << 8 | static_cast<unsigned char>(little_endian[i]);
  if (number >> 62 != 0) refuse_zip();
  return static_cast<std::int64_t>(number);
}

std::string bytes_of(const StoredFile& archive, std::int64_t first, std::int64_t size) {
  if (first > archive.size() - size) refuse_zip();
  return read_text(archive, first, size);
}

void widen(ZipEntry& entry, std::string_view extra) {
  constexpr std::int64_t kZip64Field = 1;
  while (extra.size() >= 4) {
    const std::string_view field = part_of(extra, 4, number_at(extra, 2, 2));
    if (number_at(extra, 0, 2) == kZip64Field) {
      std::size_t at = 0;
      for (std::int64_t* value : {&entry.size, &entry.stored_size, &entry.header}) {
        if (*value != kSeeZip64) continue;
        *value = number_at(field, at, 8);
        at += 8;
      }
    }
    extra.remove_prefix(4 + field.size());
  }
}

struct DirectoryRecords {
  std::string bytes;
  std::int64_t count;
  std::int64_t count_mask;  ///< Some writers let a count of 16 bits wrap.
};

DirectoryRecords directory_records(const StoredFile& archive) {
  constexpr std::size_t kEndSize = 22;
  constexpr std::size_t kLocatorSize = 20;
  const std::int64_t tail_size = std::min(archive.size(), kZipTailSize);
  const std::string tail = bytes_of(archive, archive.size() - tail_size, tail_size);
  const std::size_t end =
      tail.size() < kEndSize ? std::string::npos : tail.rfind("PK\5\6", tail.size() - kEndSize);
  if (end == std::string::npos) refuse_zip();
  if (end < kLocatorSize || part_of(tail, end - kLocatorSize, 4) != "PK\6\7") {
    return {bytes_of(archive, number_at(tail, end + 16, 4), number_at(tail, end + 12, 4)),
            number_at(tail, end + 10, 2), 0xFFFF};
  }
  const std::string end64 = bytes_of(archive, number_at(tail, end - kLocatorSize + 8, 8), 56);
  if (!end64.starts_with("PK\6\6")) refuse_zip();
  return {bytes_of(archive, number_at(end64, 48, 8), number_at(end64, 40, 8)), number_at(end64, 32, 8), -1};
}

}  // namespace

// An entry that is lost would read as a chunk of fill values, so the count must be right.
ZipDirectory read_zip_directory(const StoredFile& archive) {
  constexpr std::size_t kRecordSize = 46;
  const DirectoryRecords records = directory_records(archive);
  ZipDirectory directory;
  std::int64_t count = 0;
  for (std::string_view rest = records.bytes; !rest.empty(); ++count) {
    if (!rest.starts_with("PK\1\2")) refuse_zip();
    const std::string_view name = part_of(rest, kRecordSize, number_at(rest, 28, 2));
    const std::string_view extra = part_of(rest, kRecordSize + name.size(), number_at(rest, 30, 2));
    const std::size_t size = kRecordSize + name.size() + extra.size() + number_at(rest, 32, 2);
    ZipEntry entry{.header = number_at(rest, 42, 4),
                   .stored_size = number_at(rest, 20, 4),
                   .size = number_at(rest, 24, 4),
                   .checksum = static_cast<std::uint32_t>(number_at(rest, 16, 4)),
                   .name_hash = XXH3_64bits(name.data(), name.size()),
                   .name_size = std::ssize(name),
                   .method = static_cast<int>(number_at(rest, 10, 2)),
                   .is_encrypted = (number_at(rest, 8, 2) & 1) != 0};
    widen(entry, extra);
    if (entry.header > archive.size() - kZipHeaderSize - entry.name_size - entry.stored_size) refuse_zip();
    // Some of Windows' tools write its own separator.
    std::string key(name.starts_with("./") ? name.substr(2) : name);
    std::ranges::replace(key, '\\', '/');
    directory.emplace(std::move(key), entry);
    rest.remove_prefix(part_of(rest, 0, size).size());
  }
  if ((count & records.count_mask) != records.count && records.count != records.count_mask) refuse_zip();
  return directory;
}

std::int64_t zip_data_start(const StoredFile& archive, const ZipEntry& entry, std::string_view header) {
  const std::int64_t start =
      entry.header + kZipHeaderSize + number_at(header, 26, 2) + number_at(header, 28, 2);
  if (!header.starts_with("PK\3\4") || start > archive.size() - entry.stored_size) refuse_zip();
  const std::string_view name = part_of(header, kZipHeaderSize, number_at(header, 26, 2));
  if (XXH3_64bits(name.data(), name.size()) != entry.name_hash) refuse_zip();
  return start;
}

void check_zip_names(const StoredFile& archive, const ZipDirectory& directory, int requests) {
  const auto check = [&archive](const ZipEntry& entry) {
    zip_data_start(archive, entry, bytes_of(archive, entry.header, kZipHeaderSize + entry.name_size));
  };
  std::deque<std::future<void>> pending;
  for (const auto& [name, entry] : directory) {
    ir::poll();
    pending.push_back(std::async(requests > 0 ? std::launch::async : std::launch::deferred, check, entry));
    if (std::ssize(pending) < requests) continue;
    pending.front().get();
    pending.pop_front();
  }
  for (std::future<void>& one : pending) one.get();
}

}  // namespace spotweld::io::zarr
