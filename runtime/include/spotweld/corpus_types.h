#pragma once

// The plain data of corpus.h.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace spotweld {

/// Which members of each line's object are read, in JSON Lines.
struct JsonFields {
  std::string text = "text";      ///< A string, or null for an empty document.
  std::optional<std::string> id;  ///< A string or a number. A line may lack it.
};

enum class SkipReason : std::uint8_t {
  repeated,       ///< A file or a folder that an earlier path led to.
  dangling_link,  ///< A link in a folder that leads nowhere.
  special_file,   ///< A pipe, a socket or a device in a folder.
  not_text,       ///< A binary file in a folder. Like the next two, it is part of a copy of the corpus.
  beside_shards,  ///< Text that is no shard, in a named folder that holds shards.
  no_text,        ///< Lines of a shard that are JSON, but have no text. They count as empty documents.
};

struct SkippedPath {
  std::filesystem::path path;
  SkipReason reason = SkipReason::repeated;
  std::int64_t first_line = 0;  ///< These two are for `no_text`.
  std::int64_t lines = 0;
  bool operator==(const SkippedPath&) const = default;
};

/// Where a document is.
struct DocumentPlace {
  std::filesystem::path path;
  std::optional<std::int64_t> line;  ///< From 1. A whole file has none.
  std::optional<std::string> id;     ///< A number is given as it was written.
  bool operator==(const DocumentPlace&) const = default;
};

}  // namespace spotweld
