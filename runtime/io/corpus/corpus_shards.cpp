#include "runtime/io/corpus/corpus_shards.h"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/core.h>

#include "runtime/io/corpus/json_record.h"
#include "runtime/io/files/text_source.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReadPackings[] = {".gz", ".gzip", ".zst", ".zstd"};
constexpr std::string_view kOtherPackings[] = {".bz2", ".xz",     ".lz4", ".lzma",
                                               ".br",  ".snappy", ".zip", ".7z"};
constexpr std::string_view kLineFormats[] = {".jsonl", ".ndjson"};
constexpr std::string_view kTableFormats[] = {".parquet", ".pq",   ".arrow",   ".feather",
                                              ".orc",     ".avro", ".tfrecord"};

template <std::size_t kCount>
bool is_among(std::string_view word, const std::string_view (&words)[kCount]) {
  return std::ranges::count(words, word) > 0;
}

/// What the extensions of a file say.
struct FileName {
  explicit FileName(const fs::path& path) {
    // macOS keeps the attributes of a.jsonl in the binary ._a.jsonl.
    if (path.filename().native().starts_with("._")) {
      format = "._";
      return;
    }
    for (fs::path rest = path;; rest = rest.stem()) {
      format = rest.extension();
      for (char& letter : format)
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
      if (is_among(format, kOtherPackings)) other_packing = format;
      if (!is_among(format, kOtherPackings) && !is_among(format, kReadPackings)) return;
    }
  }

  [[nodiscard]] bool says_lines() const { return is_among(format, kLineFormats); }
  [[nodiscard]] bool says_table() const { return is_among(format, kTableFormats); }
  [[nodiscard]] bool says_archive() const {
    return !other_packing.empty() || format == ".tar" || format == ".tgz";
  }
  /// As with the names that `split` and `logrotate` give.
  [[nodiscard]] bool says_nothing() const {
    return format.find_first_not_of(".0123456789") == std::string::npos;
  }

  std::string format;         ///< The extension under those of any compression, in lower case.
  std::string other_packing;  ///< The extension of a compression that is not read, if there is one.
};

bool is_record(std::string_view line, const std::string& field) {
  const std::string padded = std::string(line) + std::string(kJsonPadding, ' ');
  return line.starts_with('{') && JsonRecordParser({field}).parse({padded.data(), line.size()}).fault.empty();
}

/// Whether `path` is the like of /dev/stdin, which says nothing of the file behind it.
bool names_a_descriptor(const fs::path& path) {
  return path == "/dev/stdin" || path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

/// The first line past `ahead` bytes that is not blank, trimmed, or nothing. Moves `ahead` past it.
std::string_view peek_filled(ExactLines& lines, std::size_t& ahead) {
  for (std::string_view line = lines.peek(ahead); !line.empty(); line = lines.peek(ahead)) {
    ahead += line.size();
    if (const std::string_view filled = trimmed_record(line); !filled.empty()) return filled;
  }
  return {};
}

/// Whether one JSON value that starts with `line` could go on with an object.
bool awaits_object(std::string_view line) {
  const bool has_array = line.find('[') != std::string_view::npos;
  return line.ends_with(':') || line.ends_with('[') || (line.ends_with(',') && has_array);
}

/// With `is_json`, faulty lines count too: as one document, a shard could be dropped whole as a
/// near-duplicate.
bool starts_as_json_lines(ExactLines& lines, const std::string& field, bool is_json) {
  std::size_t ahead = 0;
  const std::string_view first = peek_filled(lines, ahead);
  if (!first.starts_with('{') || awaits_object(first)) return false;
  if (is_record(first, field)) return true;
  const std::string_view second = peek_filled(lines, ahead);
  return is_json ? second.starts_with('{') : is_record(second, field);
}

[[noreturn]] void refuse_table(const fs::path& path, std::string_view format) {
  fail(path, fmt::format("cannot read {} files\n  hint: convert the shards to JSON Lines", format),
       ErrorCode::unsupported);
}

/// Opens the file only if its name leaves that open.
bool holds_shard(const CorpusFile& file, const std::string& field) {
  const FileName name(file.path);
  if (name.says_table()) refuse_table(file.path, name.format.substr(1));
  if (name.says_lines()) return true;
  if (name.says_archive()) return name.format == ".json";
  if (file.is_stream || names_a_descriptor(file.path) || !(name.format == ".json" || name.says_nothing()))
    return false;
  InputFile input(file.path);
  if (!is_text(input)) {
    if (input.peek(4) == "PAR1") refuse_table(file.path, "parquet");
    return name.format == ".json";
  }
  TextSource text(input);
  ExactLines lines(text);
  return is_shard(file, lines, field);
}

/// The named folders that a file lies in, from the nearest outwards.
std::vector<fs::path> named_folders_of(const CorpusFiles& corpus, const CorpusFile& file) {
  std::vector<fs::path> folders;
  for (fs::path above = corpus.absolute(file); above.has_relative_path();) {
    above = above.parent_path();
    if (corpus.named_folders.contains(above)) folders.push_back(above);
  }
  return folders;
}

/// A second name for a file beside shards, such as a link to one licence, is part of the copy.
void add_second_names(CorpusFiles& corpus, const std::vector<CorpusFile>& others) {
  if (others.empty()) return;
  std::set<fs::path> names;
  for (const CorpusFile& file : corpus.files) names.insert(corpus.absolute(file));
  std::set<fs::path> added;
  for (const CorpusFile& file : others) {
    if (!names.insert(corpus.absolute(file)).second) continue;
    added.insert(file.path);
    corpus.files.push_back(file);
    corpus.total_size += file.size;
  }
  std::erase_if(corpus.skipped, [&](const SkippedPath& skipped) { return added.contains(skipped.path); });
}

}  // namespace

bool is_archive(const CorpusFile& file) { return FileName(file.path).says_archive(); }

void refuse_archive(const CorpusFile& file) {
  const FileName name(file.path);
  fail(file.path,
       fmt::format("cannot read {} files\n  hint: unpack it first; only gzip and zstd are read directly",
                   (name.other_packing.empty() ? name.format : name.other_packing).substr(1)),
       ErrorCode::unsupported);
}

bool must_be_read(const CorpusFile& file) {
  const FileName name(file.path);
  return file.is_named || name.says_lines() || name.format == ".json" ||
         (name.format == ".txt" && name.says_archive());
}

bool is_shard(const CorpusFile& file, ExactLines& lines, const std::string& field) {
  const FileName name(file.path);
  if (name.says_lines()) return true;
  // Corpora such as C4 and Dolma call their JSON Lines .json, and a stream has no name to go by.
  const bool is_json = name.format == ".json" || file.is_stream || names_a_descriptor(file.path);
  return (is_json || name.says_nothing()) && starts_as_json_lines(lines, field, is_json);
}

CorpusFiles survey_corpus(const std::vector<fs::path>& paths, const std::string& field,
                          const ir::RunTasks& run) {
  CorpusFiles corpus = list_corpus(paths);
  for (const SkippedPath& skipped : corpus.skipped) {
    const FileName name(skipped.path);
    if (skipped.reason == SkipReason::repeated ||
        !(name.says_lines() || name.says_table() || name.format == ".json"))
      continue;
    fail(skipped.path,
         skipped.reason == SkipReason::dangling_link
             ? "cannot read this shard, which is a link that leads nowhere"
             : "cannot read this shard, which is no plain file\n  hint: name it as an input of its own",
         ErrorCode::io);
  }

  std::vector<CorpusFile*> all;
  for (auto* const list : {&corpus.files, &corpus.repeats}) {
    for (CorpusFile& file : *list) all.push_back(&file);
  }
  std::vector<std::uint8_t> are_shards(all.size());
  run(all.size(), [&](std::size_t i) {
    are_shards[i] =
        naming_memory_failure(all[i]->path.native(), [&] { return holds_shard(*all[i], field); }) ? 1 : 0;
  });

  std::set<fs::path> with_shards;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (are_shards[i] == 0) continue;
    for (fs::path& folder : named_folders_of(corpus, *all[i])) with_shards.insert(std::move(folder));
  }
  if (with_shards.empty()) return corpus;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (are_shards[i] != 0 || all[i]->is_named) continue;
    const std::vector<fs::path> folders = named_folders_of(corpus, *all[i]);
    all[i]->is_beside_shards = !folders.empty() && with_shards.contains(folders.front());
  }
  std::erase_if(corpus.repeats, [](const CorpusFile& file) { return !file.is_beside_shards; });
  add_second_names(corpus, std::exchange(corpus.repeats, {}));
  return corpus;
}

}  // namespace spotweld::io
