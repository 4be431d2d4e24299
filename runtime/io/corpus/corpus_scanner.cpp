#include "runtime/io/corpus/corpus_scanner.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "runtime/io/corpus/corpus_shards.h"
#include "runtime/io/corpus/json_record.h"
#include "runtime/io/files/digested_file.h"
#include "runtime/io/files/exact_lines.h"
#include "runtime/io/files/text_source.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {

namespace {

/// For a file that is only copied, and so may as well be damaged.
bool is_binary(const CorpusFile& file) try {
  InputFile input(file.path);
  return is_archive(file) || !is_text(input);
} catch (const Error& error) {
  if (error.code() == ErrorCode::io) throw;
  return true;
}

}  // namespace

struct CorpusScanner::OpenFile {
  explicit OpenFile(std::unique_ptr<DigestedFile> file) : stored(*file), input(std::move(file)) {}

  DigestedFile& stored;
  InputFile input;
  std::optional<TextSource> text;
  std::optional<ExactLines> lines;
  std::int64_t line = 0;
  std::int64_t bytes_taken = 0;  ///< Of the lines so far.
};

CorpusScanner::CorpusScanner(const CorpusFiles& corpus, std::string field)
    : corpus_(corpus), field_(std::move(field)) {}

CorpusScanner::~CorpusScanner() = default;

RawBatch CorpusScanner::next(std::size_t bytes, std::size_t records, RawBatch spent) {
  RawBatch batch = std::move(spent);
  batch.bytes.clear();
  batch.records.clear();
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
  if (file.is_beside_shards) {
    facts_.back().is_binary = is_binary(file);
    return close(/*is_text=*/false);
  }
  if (is_archive(file)) return must_be_read(file) ? refuse_archive(file) : close(/*is_text=*/false);
  open_ = std::make_unique<OpenFile>(std::make_unique<DigestedFile>(file.path));
  if (!must_be_read(file) && !is_text(open_->input)) return close(/*is_text=*/false);

  ExactLines& lines = open_->lines.emplace(open_->text.emplace(open_->input));
  if (is_shard(file, lines, field_)) return;
  lines.append_rest(batch.bytes);
  end_record(batch, 0);
  close(/*is_text=*/true);
}

void CorpusScanner::take_line(RawBatch& batch) {
  const std::string_view line = open_->lines->next();
  if (line.empty()) return close(/*is_text=*/true);
  ++open_->line;
  const std::int64_t start = std::ssize(open_->text->encoding().mark) + open_->bytes_taken;
  open_->bytes_taken += std::ssize(line);
  const std::string_view record = trimmed_record(line);
  if (record.empty()) return;
  batch.bytes += record;
  end_record(batch, open_->line);
  if (open_->input.compression() == Compression::none && open_->text->encoding().is_utf8())
    batch.records.back().offset = start + (record.data() - line.data());
}

void CorpusScanner::end_record(RawBatch& batch, std::int64_t line) {
  batch.records.push_back(
      {facts_.size() - 1, line, batch.bytes.size(), open_->input.compression() != Compression::none});
  ++facts_.back().documents;
  ++documents_;
}

void CorpusScanner::close(bool is_text) {
  if (is_text) facts_.back().digest = open_->stored.digest();
  closed_bytes_ += std::max(open_ ? open_->stored.bytes_read() : 0, corpus_.files[facts_.size() - 1].size);
  open_.reset();
}

}  // namespace spotweld::io
