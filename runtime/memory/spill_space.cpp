#include "runtime/memory/spill_space.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/memory/out_of_memory.h"
#include "runtime/system/descriptor.h"

namespace spotweld::runtime {
namespace {

// A fault may map all of the aligned range of this size that holds its address.
constexpr std::int64_t kFaultAround = std::int64_t{2} << 20;
// Files are sparse. Each is a share of all that is held, so that there are few descriptors and mappings.
constexpr std::int64_t kSmallestFile = std::int64_t{16} << 20;
constexpr std::int64_t kFilesPerDoubling = 8;

std::int64_t rounded_up(std::int64_t bytes, std::int64_t unit) { return (bytes + unit - 1) / unit * unit; }

std::int64_t in_whole_pages(std::int64_t bytes) {
  return rounded_up(std::max<std::int64_t>(bytes, 1), ::sysconf(_SC_PAGESIZE));
}

[[noreturn]] void throw_errno(int number = errno) {
  throw std::system_error(number, std::generic_category());
}

// Past this, the system sends a signal that ends the process.
std::int64_t largest_file() {
  rlimit limit{};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return static_cast<std::int64_t>(
      std::min<rlim_t>(limit.rlim_cur, std::numeric_limits<std::int64_t>::max()));
}

io::Descriptor open_unnamed(const std::filesystem::path& folder) {
  std::string path = folder / "spotweld-XXXXXX";
  io::Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file.is_open()) throw_errno();
  ::unlink(path.c_str());
  return file;
}

}  // namespace

class SpillFile {
 public:
  SpillFile(std::filesystem::path where, std::int64_t length)
      : folder(std::move(where)), descriptor(open_unnamed(folder)), size(length) {
    if (::ftruncate(descriptor.number(), size) != 0) throw_errno();
    void* mapped = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor.number(), 0);
    if (mapped == MAP_FAILED) throw_errno();
    start = static_cast<std::byte*>(mapped);
  }
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile() { ::munmap(start, size); }

  void resize(std::int64_t length) {
    if (length > largest_file()) throw_errno(EFBIG);
    if (::ftruncate(descriptor.number(), length) != 0) throw_errno();
    void* mapped = ::mremap(start, size, length, MREMAP_MAYMOVE);
    if (mapped == MAP_FAILED) throw_errno();
    start = static_cast<std::byte*>(mapped);
    size = length;
  }

  /// False in a forked child, which must leave its parent's files alone.
  [[nodiscard]] bool is_own() const { return forks == fork_count(); }

  std::filesystem::path folder;
  io::Descriptor descriptor;
  std::int64_t size;
  std::byte* start = nullptr;
  std::uint32_t forks = fork_count();
};

namespace {

/// The deleter of an extent's bytes, by which a column that views them is known.
struct FreeExtent {
  std::shared_ptr<SpillFile> file;
  std::shared_ptr<std::atomic<std::int64_t>> held;
  std::int64_t offset;
  std::int64_t size;

  void operator()(const std::byte* /*start*/) const {
    if (file->is_own())
      ::fallocate(file->descriptor.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
    *held -= size;
  }
};

std::string cannot_spill(std::int64_t bytes, const std::filesystem::path& folder, const std::string& cause) {
  return fmt::format("cannot spill {} to {}: {}", in_units(bytes), folder.string(), cause);
}

// `move` is `pread` or `pwrite`.
template <class Byte, class Move>
void transfer(const FreeExtent& place, const std::byte* address, std::span<Byte> bytes, const Move& move) {
  while (!bytes.empty()) {
    const ssize_t count =
        move(place.file->descriptor.number(), bytes.data(), bytes.size(), address - place.file->start);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) {
      throw Error(ErrorCode::io, "spill",
                  cannot_spill(place.size, place.file->folder,
                               std::generic_category().message(count < 0 ? errno : EIO)));
    }
    address += count;
    bytes = bytes.subspan(count);
  }
}

}  // namespace

bool is_extent(const std::shared_ptr<const void>& owner) {
  return std::get_deleter<FreeExtent>(owner) != nullptr;
}

void write_extent(const std::shared_ptr<const void>& extent, const std::byte* to,
                  std::span<const std::byte> given) {
  transfer(*std::get_deleter<FreeExtent>(extent), to, given, ::pwrite);
}

void read_extent(const std::shared_ptr<const void>& extent, const std::byte* from,
                 std::span<std::byte> wanted) {
  transfer(*std::get_deleter<FreeExtent>(extent), from, wanted, ::pread);
}

void evict_extent(const std::shared_ptr<const void>& extent, std::span<const std::byte> read) {
  const SpillFile& file = *std::get_deleter<FreeExtent>(extent)->file;
  const std::int64_t offset = read.data() - file.start;
  const std::int64_t first = offset / kFaultAround * kFaultAround;
  const std::int64_t end = std::min(rounded_up(offset + std::ssize(read), kFaultAround), file.size);
  if (first < end) ::madvise(file.start + first, end - first, MADV_DONTNEED);
}

Extent SpillSpace::reserve(std::int64_t bytes) {
  const std::int64_t size = in_whole_pages(bytes);
  Extent extent;
  if (!claim(bytes, size, [&]() -> const Extent& { return extent = carve(size); })) return nullptr;
  total_ += bytes;
  return extent;
}

// Such an extent has a file to itself.
bool SpillSpace::grow(Extent& extent, std::int64_t bytes) {
  const std::int64_t size = in_whole_pages(bytes);
  const std::int64_t more = size - (extent == nullptr ? 0 : std::get_deleter<FreeExtent>(extent)->size);
  if (more <= 0) return true;
  Extent grown = extent;
  const bool has_room = claim(bytes, more, [&]() -> const Extent& {
    if (grown == nullptr) {
      const auto file = std::make_shared<SpillFile>(options_.folder, std::min(size, largest_file()));
      grown = {file->start, FreeExtent{file, held_, 0, 0}};
    }
    FreeExtent& place = *std::get_deleter<FreeExtent>(grown);
    place.file->resize(size);
    place.size = size;
    *held_ += more;
    return grown = {grown, place.file->start};
  });
  if (has_room) total_ += more;
  if (has_room || extent != nullptr) extent = std::move(grown);
  return has_room;
}

bool SpillSpace::claim(std::int64_t bytes, std::int64_t size, const std::function<const Extent&()>& take) {
  if (options_.limit == 0) return false;
  const auto refuse = [&](const std::string& cause) {
    set_obstacle(cannot_spill(bytes, options_.folder, cause));
    return false;
  };
  try {
    // Asking for more than there is would fill the disk for a moment.
    if (const auto room = std::filesystem::space(options_.folder).available; std::cmp_greater(size, room))
      return refuse(fmt::format("its disk has only {} free", in_units(static_cast<std::int64_t>(room))));
    const FreeExtent& place = *std::get_deleter<FreeExtent>(take());
    if (options_.limit && *held_ > *options_.limit)
      return refuse("that would pass the spill limit of " + in_units(*options_.limit));
    // Where room cannot be reserved, a write reports the lack of it.
    while (::fallocate(place.file->descriptor.number(), 0, place.offset + place.size - size, size) != 0 &&
           errno != EOPNOTSUPP) {
      if (errno != EINTR) throw_errno();
    }
    set_obstacle("");
    return true;
  } catch (const std::system_error& error) {
    return refuse(error.code().message());
  }
}

Extent SpillSpace::carve(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<SpillFile> file = newest_.lock();
  if (file == nullptr || !file->is_own() || carved_ + bytes > file->size) {
    const std::int64_t most = largest_file();
    if (bytes > most) throw_errno(EFBIG);
    const std::int64_t usual = std::max(kSmallestFile, *held_ / kFilesPerDoubling);
    newest_ = file = std::make_shared<SpillFile>(options_.folder, std::clamp(usual, bytes, most));
    carved_ = 0;
  }
  const std::int64_t offset = std::exchange(carved_, carved_ + bytes);
  *held_ += bytes;
  return {file->start + offset, FreeExtent{file, held_, offset, bytes}};
}

std::string SpillSpace::obstacle() {
  const std::lock_guard lock(mutex_);
  return obstacle_;
}

void SpillSpace::set_obstacle(std::string obstacle) {
  const std::lock_guard lock(mutex_);
  obstacle_ = std::move(obstacle);
}

}  // namespace spotweld::runtime
