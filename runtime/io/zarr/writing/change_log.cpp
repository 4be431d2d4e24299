#include "runtime/io/zarr/writing/change_log.h"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <random>
#include <span>

#include <fcntl.h>
#include <xxhash.h>

#include "runtime/system/descriptor.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

// The file is this, and then the ring. A record is its commit, and a start, a step and a count for each axis.
struct Header {
  LogPosition position;
  std::uint64_t rank = 0;
  std::uint64_t checksum = 0;

  [[nodiscard]] std::uint64_t due_checksum() const { return XXH3_64bits(this, offsetof(Header, checksum)); }
};

std::size_t record_length(std::size_t rank) { return 1 + 3 * rank; }

off_t offset_of(std::uint64_t number, std::size_t rank) {
  return sizeof(Header) + number % kLogCapacity * record_length(rank) * sizeof(std::int64_t);
}

// A log that is absent or private is none. Any other failure may pass, and must not be taken for that.
Descriptor open_log(const FolderStore& store, int flags) {
  const std::string path = store.path_of(kLockKey);
  Descriptor file(
      ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK | ((flags & O_CREAT) != 0 ? O_NOFOLLOW : 0), 0666));
  if (!file.is_open() && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
    fail_from_errno(path, "open");
  return file;
}

// A header that is being written may be read torn. One that stays wrong is damaged, and counts as absent.
Header read_header(const Descriptor& file) {
  constexpr int kAttempts = 100;
  for (int attempt = 0; file.is_open() && attempt < kAttempts; ++attempt) {
    Header header;
    if (::pread(file.number(), &header, sizeof header, 0) != sizeof header) break;
    if (header.checksum == header.due_checksum()) return header;
  }
  return {};
}

std::optional<std::vector<Change>> read_records(const Descriptor& file, std::size_t rank, std::uint64_t first,
                                                std::uint64_t end) {
  std::vector<Change> changes;
  while (first < end) {
    const std::uint64_t count = std::min(end - first, kLogCapacity - first % kLogCapacity);
    Extents words(count * record_length(rank));
    const auto size = static_cast<ssize_t>(std::span(words).size_bytes());
    if (::pread(file.number(), words.data(), size, offset_of(first, rank)) != size) return std::nullopt;
    for (auto word = words.begin(); word != words.end(); word += record_length(rank)) {
      const auto part = [&](std::size_t i) {
        return Extents(word + 1 + i * rank, word + 1 + (i + 1) * rank);
      };
      changes.push_back({static_cast<std::uint64_t>(*word), {part(0), part(1), part(2)}});
      if (!changes.back().region.is_sound()) return std::nullopt;
    }
    first += count;
  }
  return changes;
}

}  // namespace

LogPosition log_position(const FolderStore& store) { return read_header(open_log(store, O_RDONLY)).position; }

// The file is opened anew each time, since that is when a network file system looks for others' changes.
LogTail read_log(const FolderStore& store, std::size_t rank, LogPosition position) {
  const Descriptor file = open_log(store, O_RDONLY);
  const Header header = read_header(file);
  const LogPosition end = header.position;
  if (end == position) return {end, std::vector<Change>()};
  const auto reaches_back = [&](LogPosition now) {
    return now.epoch == end.epoch && now.count >= position.count && now.count - position.count < kLogCapacity;
  };
  if ((position.epoch != 0 && position.epoch != end.epoch) || header.rank != rank || !reaches_back(end))
    return {end};
  std::optional<std::vector<Change>> changes = read_records(file, rank, position.count, end.count);
  // Writers may have gone round the ring meanwhile.
  return {end, reaches_back(read_header(file).position) ? std::move(changes) : std::nullopt};
}

LogPosition append_to_log(const FolderStore& store, std::size_t rank, const std::vector<Change>& changes) {
  const Descriptor file = open_log(store, O_RDWR | O_CREAT);
  const auto write = [&](Bytes bytes, off_t offset) {
    if (!file.is_open() || ::pwrite(file.number(), bytes.data(), bytes.size(), offset) != std::ssize(bytes))
      fail_from_errno(store.name(kLockKey), "write");
  };
  Header header = read_header(file);
  if (header.position.epoch == 0 || header.rank != rank) header = {{random_id(), 0}, rank};
  for (const auto& [commit, region] : changes) {
    Extents words = {static_cast<std::int64_t>(commit)};
    for (const Extents* part : {&region.starts, &region.steps, &region.counts})
      words.insert(words.end(), part->begin(), part->end());
    write(std::as_bytes(std::span(words)), offset_of(header.position.count++, rank));
    header.checksum = header.due_checksum();
    write(std::as_bytes(std::span(&header, 1)), 0);
  }
  return header.position;
}

void start_log(const FolderStore& store, std::size_t rank) {
  append_to_log(store, rank, {{random_id(), Region::everything(rank)}});
}

std::uint64_t random_id() {
  std::random_device random;
  return (std::uint64_t{random()} << 32 | random()) | 1;
}

}  // namespace spotweld::io::zarr
