#include "runtime/formats/corpus_scanner.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string_view>
#include <utility>

#include "runtime/formats/digested_file.h"
#include "runtime/formats/exact_lines.h"
#include "runtime/formats/failure.h"
#include "runtime/formats/json_record.h"
#include "runtime/formats/text_source.h"

namespace spotweld::formats {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

/// In lower case, and under that of any compression.
std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  constexpr std::string_view kPacked[] = {".gz", ".zst", ".zstd", ".bz2", ".xz"};
  return std::ranges::count(kPacked, extension) > 0 ? extension_of(path.stem()) : extension;
}

bool is_record(std::string_view line, const std::string& field) {
  const std::string padded = std::string(line) + std::string(kJsonPadding, ' ');
  return JsonRecordParser({field}).parse({padded.data(), line.size()}).fault.empty();
}

/// As with the names that `split` and `logrotate` give.
bool tells_no_format(std::string_view extension) {
  return extension.find_first_not_of(".0123456789") == std::string_view::npos;
}

/// Whether `path` is the like of /dev/stdin, which says nothing of the file behind it.
bool names_a_descriptor(const std::filesystem::path& path) {
  return path == "/dev/stdin" || path.parent_path() == "/dev/fd" || path.parent_path() == "/proc/self/fd";
}

/// The first line past `ahead` bytes that is not blank, trimmed, or nothing. Moves `ahead` past it.
std::string_view peek_filled(ExactLines& lines, std::size_t& ahead) {
  for (std::string_view line = lines.peek(ahead); !line.empty(); line = lines.peek(ahead)) {
    ahead += line.size();
    if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
    const std::size_t first = line.find_first_not_of(kBlanks);
    if (first != std::string_view::npos)
      return line.substr(first, line.find_last_not_of(kBlanks) + 1 - first);
  }
  return {};
}

/// Whether one JSON value that starts with `line` could go on with an object.
bool awaits_object(std::string_view line) {
  const bool has_array = line.find('[') != std::string_view::npos;
  return line.ends_with(':') || line.ends_with('[') || (line.ends_with(',') && has_array);
}

// Faulty lines count too. As one document, a shard with a fault could be dropped whole as a near-duplicate.
bool starts_as_json_lines(ExactLines& lines, const std::string& field) {
  std::size_t ahead = 0;
  const std::string_view first = peek_filled(lines, ahead);
  if (!first.starts_with('{') || awaits_object(first)) return false;
  return is_record(first, field) || peek_filled(lines, ahead).starts_with('{');
}

bool starts_with_record(ExactLines& lines, const std::string& field) {
  std::size_t ahead = 0;
  const std::string_view first = peek_filled(lines, ahead);
  return first.starts_with('{') && is_record(first, field);
}

}  // namespace

struct CorpusScanner::OpenFile {
  explicit OpenFile(std::unique_ptr<DigestedFile> file) : stored(*file), input(std::move(file)) {}

  DigestedFile& stored;
  InputFile input;
  std::optional<TextSource> text;
  std::optional<ExactLines> lines;
  std::int64_t line = 0;
};

CorpusScanner::CorpusScanner(const CorpusFiles& corpus, std::string field)
    : corpus_(corpus), field_(std::move(field)) {}

CorpusScanner::~CorpusScanner() = default;

RawBatch CorpusScanner::next(std::size_t bytes, std::size_t records) {
  RawBatch batch;
  // The last record passes the bound, and would otherwise have all the others copied.
  batch.bytes.reserve(2 * bytes);
  while (batch.bytes.size() < bytes && batch.records.size() < records) {
    if (!open_ && facts_.size() == corpus_.files.size()) break;
    naming_memory_failure(corpus_.files[facts_.size() - (open_ ? 1 : 0)].path.native(),
                          [&] { open_ ? take_line(batch) : open_next(batch); });
  }
  batch.bytes.append(kJsonPadding, ' ');
  batch.bytes_read = closed_bytes_ + (open_ ? open_->stored.bytes_read() : 0);
  return batch;
}

void CorpusScanner::open_next(RawBatch& batch) {
  const CorpusFile& file = corpus_.files[facts_.size()];
  facts_.push_back({documents_});
  open_ = std::make_unique<OpenFile>(std::make_unique<DigestedFile>(file.path));
  const std::string extension = extension_of(file.path);
  const bool is_named_lines = extension == ".jsonl" || extension == ".ndjson";
  // macOS keeps the attributes of a.jsonl in the binary ._a.jsonl.
  const bool must_be_text = is_named_lines && !file.path.filename().native().starts_with("._");
  if (!must_be_text && !is_text(open_->input)) return close(/*is_text=*/false);

  ExactLines& lines = open_->lines.emplace(open_->text.emplace(open_->input));
  if (is_named_lines) return;
  const std::size_t start = batch.bytes.size();
  try {
    // Corpora such as C4 and Dolma call their JSON Lines .json, and a stream has no name to go by.
    const bool may_be_lines = extension == ".json" || file.is_stream || names_a_descriptor(file.path);
    if (may_be_lines && starts_as_json_lines(lines, field_)) return;
    if (tells_no_format(extension) && starts_with_record(lines, field_)) return;
    lines.append_rest(batch.bytes);
  } catch (const Error&) {
    if (!open_->text->has_guessed_wrong()) throw;
    batch.bytes.resize(start);
    return close(/*is_text=*/false);
  }
  end_record(batch, 0);
  close(/*is_text=*/true);
}

void CorpusScanner::take_line(RawBatch& batch) {
  std::string_view line = open_->lines->next();
  if (line.empty()) return close(/*is_text=*/true);
  ++open_->line;
  // Files that were joined with `cat` keep their marks.
  if (line.starts_with(kUtf8Mark)) line.remove_prefix(kUtf8Mark.size());
  if (line.find_first_not_of(kBlanks) == std::string_view::npos) return;
  batch.bytes += line;
  end_record(batch, open_->line);
}

void CorpusScanner::end_record(RawBatch& batch, std::int64_t line) {
  batch.records.push_back({facts_.size() - 1, line, batch.bytes.size()});
  ++facts_.back().documents;
  ++documents_;
}

void CorpusScanner::close(bool is_text) {
  if (is_text) facts_.back().digest = open_->stored.digest();
  closed_bytes_ += std::max(open_->stored.bytes_read(), corpus_.files[facts_.size() - 1].size);
  open_.reset();
}

}  // namespace spotweld::formats
