#include "runtime/io/corpus/corpus_files.h"

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <string>
#include <system_error>

#include <fmt/core.h>
#include <unistd.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

CorpusFiles::Identity identity_of(const struct stat& status) { return {status.st_dev, status.st_ino}; }

bool is_link(const fs::path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored);
}

/// With no separator at its end.
fs::path tidied(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

fs::path common_folder(const fs::path& one, const fs::path& other) {
  fs::path common;
  const auto end = std::mismatch(one.begin(), one.end(), other.begin(), other.end()).first;
  for (auto part = one.begin(); part != end; ++part) common /= *part;
  return common;
}

std::vector<fs::path> sorted_entries(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator();
       at.increment(error))
    entries.push_back(at->path());
  if (error) fail(folder, "cannot list: " + error.message(), ErrorCode::io);
  std::ranges::sort(entries, {}, &fs::path::native);
  return entries;
}

class Lister {
 public:
  explicit Lister(CorpusFiles& corpus) : corpus_(corpus) {}

  void add_named(const fs::path& path) {
    struct stat status{};
    if (path == "-") {
      if (::fstat(STDIN_FILENO, &status) != 0) fail_from_errno("standard input", "open");
      return add_file({path, 0, /*is_stream=*/true, /*is_named=*/true}, status);
    }
    if (::stat(path.c_str(), &status) != 0) {
      const int cause = errno;
      const char* const action = is_link(path) ? "follow this link" : "open";
      errno = cause;
      fail_from_errno(path, action);
    }
    const fs::path whole = tidied(corpus_.working_folder / path);
    const fs::path folder = S_ISDIR(status.st_mode) ? whole : whole.parent_path();
    corpus_.root = corpus_.root.empty() ? folder : common_folder(corpus_.root, folder);
    if (S_ISDIR(status.st_mode)) corpus_.named_folders.insert(folder);
    add(path, status, /*is_named=*/true);
    for (; !hidden_.empty(); hidden_.pop_front()) add_found(hidden_.front());
  }

 private:
  void add_found(const fs::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      if (errno != ENOENT && errno != ELOOP && errno != ENOTDIR) fail_from_errno(path, "open");
      corpus_.skipped.push_back({path, SkipReason::dangling_link});
    } else if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) {
      add(path, status, /*is_named=*/false);
    } else {
      corpus_.skipped.push_back({path, SkipReason::special_file});
    }
  }

  void add(const fs::path& path, const struct stat& status, bool is_named) {
    if (!S_ISDIR(status.st_mode))
      return add_file({path, status.st_size, !S_ISREG(status.st_mode), is_named, modified_at(status)},
                      status);
    if (!corpus_.folders.insert(identity_of(status)).second)
      return corpus_.skipped.push_back({path, SkipReason::repeated});
    for (const fs::path& entry : sorted_entries(path))
      entry.filename().native().starts_with('.') ? hidden_.push_back(entry) : add_found(entry);
  }

  void add_file(CorpusFile file, const struct stat& status) {
    if (const auto [known, is_new] = seen_.emplace(identity_of(status), corpus_.files.size()); !is_new) {
      corpus_.files[known->second].is_named |= file.is_named;
      corpus_.skipped.push_back({file.path, SkipReason::repeated});
      return corpus_.repeats.push_back(std::move(file));
    }
    corpus_.total_size += file.size;
    corpus_.files.push_back(std::move(file));
  }

  CorpusFiles& corpus_;
  std::map<CorpusFiles::Identity, std::size_t> seen_;  ///< Where each file is in the list.
  /// These wait, since the first of some duplicates is kept, and a hidden one is mostly a stale backup.
  std::deque<fs::path> hidden_;
};

void check_replaceable(const fs::path& folder, const fs::path& real, const struct stat& status) {
  std::error_code ignored;
  if (!S_ISDIR(status.st_mode) || !fs::is_empty(real, ignored))
    fail(folder, "it exists, and is not an empty folder\n  hint: remove it, or choose another");
  struct stat parent{};
  const bool is_mounted = ::stat(real.parent_path().c_str(), &parent) == 0 && parent.st_dev != status.st_dev;
  if (is_mounted || fs::equivalent(real, ".", ignored))
    fail(folder,
         "a mount point or the working folder cannot be replaced\n  hint: name a new folder inside it");
}

// Two files can have one name where ".." follows a link.
void check_names(const CorpusFiles& corpus, const fs::path& folder) {
  std::map<fs::path, const CorpusFile*> named;
  const auto refuse = [&](const CorpusFile& one, const CorpusFile& other, const fs::path& name) {
    fail(folder, fmt::format("{} and {} both need the name {}\n  hint: name them without '..'",
                             one.path.string(), other.path.string(), name.string()));
  };
  for (const CorpusFile& file : corpus.files) {
    if (file.is_stream) {
      fail(file.path == "-" ? "standard input" : file.path,
           "a copy needs a second reading, which a stream cannot give\n  hint: save it as a file first");
    }
    const auto [at, is_new] = named.emplace(corpus.name_in_copy(file), &file);
    if (!is_new) refuse(*at->second, file, at->first);
  }
  // In the order of paths, what lies in a folder comes right after it.
  const std::pair<const fs::path, const CorpusFile*>* previous = nullptr;
  for (const auto& entry : named) {
    if (previous != nullptr && common_folder(previous->first, entry.first) == previous->first)
      refuse(*previous->second, *entry.second, previous->first);
    previous = &entry;
  }
}

}  // namespace

std::int64_t modified_at(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

fs::path CorpusFiles::absolute(const CorpusFile& file) const { return tidied(working_folder / file.path); }

fs::path CorpusFiles::name_in_copy(const CorpusFile& file) const {
  return absolute(file).lexically_relative(root);
}

CorpusFiles list_corpus(const std::vector<fs::path>& paths) {
  CorpusFiles corpus;
  std::error_code error;
  corpus.working_folder = fs::current_path(error);
  if (error) fail("the working folder", "cannot open: " + error.message(), ErrorCode::io);
  Lister lister(corpus);
  for (const fs::path& path : paths) lister.add_named(path);
  return corpus;
}

fs::path check_copy_target(const CorpusFiles& corpus, const fs::path& folder) {
  std::error_code error;
  const fs::path real = tidied(fs::weakly_canonical(fs::absolute(folder, error), error));
  if (error) fail(folder, "cannot create: " + error.message(), ErrorCode::io);
  struct stat status{};
  for (fs::path above = real;; above = above.parent_path()) {
    if (::stat(above.c_str(), &status) == 0 && corpus.folders.contains(identity_of(status)))
      fail(folder, fmt::format("the output would lie in the input folder {}", above.string()));
    if (!above.has_relative_path()) break;
  }
  if (::lstat(real.c_str(), &status) == 0) check_replaceable(folder, real, status);
  // The "." fails unless the parent is a folder that can be entered.
  if (::access((real.parent_path() / ".").c_str(), W_OK) != 0) fail_from_errno(folder, "create");
  check_names(corpus, folder);
  return real;
}

}  // namespace spotweld::io
