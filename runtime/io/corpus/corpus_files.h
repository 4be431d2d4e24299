#pragma once

// Which files a corpus has, and where a copy of it may go.

#include <cstdint>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include <sys/stat.h>

#include <spotweld/corpus_types.h>

namespace spotweld::io {

struct CorpusFile {
  std::filesystem::path path;
  std::int64_t size = 0;
  bool is_stream = false;         ///< A pipe or standard input, which can be read only once and has no size.
  bool is_named = false;          ///< By the user, and not found in a folder.
  std::int64_t modified = 0;      ///< In nanoseconds.
  bool is_beside_shards = false;  ///< Such a file is part of a copy of the corpus, but is no document.
};

struct CorpusFiles {
  /// A device and an inode.
  using Identity = std::pair<std::uint64_t, std::uint64_t>;

  std::vector<CorpusFile> files;
  std::vector<SkippedPath> skipped;
  std::vector<CorpusFile> repeats;  ///< The files that were skipped as having been reached before.
  std::set<Identity> folders;
  std::set<std::filesystem::path> named_folders;  ///< Absolute.
  std::filesystem::path root;                     ///< The deepest folder that holds all that was named.
  std::filesystem::path working_folder;
  std::int64_t total_size = 0;

  [[nodiscard]] std::filesystem::path absolute(const CorpusFile& file) const;
  /// A file's path in a copy of the corpus.
  [[nodiscard]] std::filesystem::path name_in_copy(const CorpusFile& file) const;
};

/// When a file was last written, in nanoseconds.
[[nodiscard]] std::int64_t modified_at(const struct stat& status);

/// The files among `paths` in turn, and those in each folder, by the bytes of their names. What is hidden
/// comes after all else under the same path. Links are followed, and whatever is reached again is left out.
[[nodiscard]] CorpusFiles list_corpus(const std::vector<std::filesystem::path>& paths);

/// Throws unless `folder` is new or empty, lies outside the corpus, and can hold each file under a name of
/// its own. Gives its real path.
std::filesystem::path check_copy_target(const CorpusFiles& corpus, const std::filesystem::path& folder);

}  // namespace spotweld::io
