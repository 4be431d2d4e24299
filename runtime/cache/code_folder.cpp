// A file is a marker, the digest of its key and its code, and then the code. Files are renamed into place and
// never synced: what a power cut leaves of one fails the check.

#include "runtime/cache/code_folder.h"

#include <algorithm>
#include <random>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <spotweld/error.h>

#include "runtime/system/descriptor.h"
#include "runtime/system/file_writer.h"

namespace spotweld::runtime {
namespace {

namespace fs = std::filesystem;
using io::Descriptor;

constexpr std::string_view kMarker = "spotweld code 1\n";
constexpr std::string_view kSuffix = ".code";
constexpr std::int64_t kLargestFile = std::int64_t{1} << 30;
// The folder is listed about once for each such share of the limit that is written.
constexpr std::int64_t kListingsPerLimit = 16;
constexpr std::int64_t kDiskBlock = 4096;

std::string_view as_text(const Digest& digest) {
  return {reinterpret_cast<const char*>(digest.data()), digest.size()};
}

std::string name_of(const Digest& key) { return fmt::format("{:02x}{}", fmt::join(key, ""), kSuffix); }

std::string header_for(const Digest& key, std::string_view code) {
  return std::string(kMarker).append(as_text(digest_of({as_text(key), code})));
}

std::int64_t room_for(std::int64_t bytes) { return (bytes / kDiskBlock + 1) * kDiskBlock; }

bool is_private(const Descriptor& file, struct stat& status) {
  return file.is_open() && ::fstat(file.number(), &status) == 0 && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Descriptor open_private_folder(const fs::path& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  return is_private(folder, status) ? std::move(folder) : Descriptor(-1);
}

void create_private_folders(const fs::path& path) {
  fs::path made;
  for (const fs::path& name : path) ::mkdir((made /= name).c_str(), S_IRWXU);
}

// A killed writer's temporary file has the suffix too, and so ages out.
void trim(const fs::path& path, const Descriptor& folder, std::int64_t limit) {
  struct File {
    std::pair<std::int64_t, std::int64_t> last_use;
    std::int64_t bytes;
    std::string name;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    const bool is_ours =
        name.ends_with(kSuffix) && name.find_first_not_of("0123456789abcdef") == 2 * sizeof(Digest);
    if (struct stat status{};
        is_ours && ::fstatat(folder.number(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
      files.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, room_for(status.st_size), name});
  }
  std::ranges::sort(files, std::greater(), &File::last_use);
  for (const File& file : files) {
    limit -= file.bytes;
    if (limit < 0) ::unlinkat(folder.number(), file.name.c_str(), 0);
  }
}

}  // namespace

std::optional<std::string> CodeFolder::read(const Digest& key) const {
  if (path_.empty()) return std::nullopt;
  const Descriptor folder = open_private_folder(path_);
  if (!folder.is_open()) return std::nullopt;
  const Descriptor file(
      ::openat(folder.number(), name_of(key).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (!is_private(file, status) || !S_ISREG(status.st_mode) || status.st_size > kLargestFile)
    return std::nullopt;

  std::string contents(status.st_size, '\0');
  if (::read(file.number(), contents.data(), contents.size()) != status.st_size) return std::nullopt;
  std::string code = contents.substr(std::min(contents.size(), kMarker.size() + sizeof(Digest)));
  if (!contents.starts_with(header_for(key, code))) return std::nullopt;
  ::futimens(file.number(), nullptr);
  return code;
}

void CodeFolder::write(const Digest& key, std::string_view code) const {
  if (path_.empty()) return;
  create_private_folders(path_);
  const Descriptor folder = open_private_folder(path_);
  if (!folder.is_open()) return;

  std::random_device random;
  const std::string name = name_of(key);
  const std::string temporary = fmt::format("{}.{:08x}{}", name, random(), kSuffix);
  const std::string contents = header_for(key, code).append(code);
  try {
    io::FileWriter file = io::FileWriter::create(temporary, name, S_IRUSR | S_IWUSR, folder.number());
    io::StagedPath staged(temporary, folder.number());
    file.write(contents);
    file.close();
    staged.publish(name, name);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The code is only absent, and trimming may make room.
  }

  // By chance, since no process knows what the others have written.
  if (std::uniform_int_distribution<std::int64_t>(0, byte_limit_ / kListingsPerLimit)(random) <
      room_for(std::ssize(contents)))
    trim(path_, folder, byte_limit_);
}

}  // namespace spotweld::runtime
