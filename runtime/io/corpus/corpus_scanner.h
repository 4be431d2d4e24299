#pragma once

// The serial part of reading a corpus: files are opened, unpacked and cut into records, and no more.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/corpus/corpus_files.h"

namespace spotweld::io {

/// A whole text file, or a line of JSON.
struct RawRecord {
  std::size_t file = 0;
  std::int64_t line = 0;  ///< From 1, or 0 for a whole file.
  std::size_t end = 0;    ///< In the batch's bytes, where the next one starts.
  bool is_compressed = false;
  /// Where a line starts in its file, if the bytes there are these very bytes.
  std::optional<std::int64_t> offset;
};

struct RawBatch {
  std::string bytes;  ///< With `kJsonPadding` more after the last record.
  std::vector<RawRecord> records;
  std::int64_t bytes_read = 0;  ///< Of the stored files, in this batch and those before it.
};

/// What the first reading learnt of a file.
struct FileFacts {
  std::int64_t first_document = 0;
  std::int64_t documents = 0;
  std::optional<std::uint64_t> digest;  ///< None unless it was read as text.
  bool is_binary = true;                ///< Of a file that was not: whether that is why.
};

class CorpusScanner {
 public:
  /// `corpus` must outlive it. `field` tells JSON Lines from other JSON.
  CorpusScanner(const CorpusFiles& corpus, std::string field);
  CorpusScanner(const CorpusScanner&) = delete;
  CorpusScanner& operator=(const CorpusScanner&) = delete;
  ~CorpusScanner();

  /// Takes records until it has reached either bound. There are none only at the end. The memory of
  /// `spent` is reused, since the system would clear any new pages.
  [[nodiscard]] RawBatch next(std::size_t bytes, std::size_t records, RawBatch spent);

  /// For each file, once the end is reached.
  [[nodiscard]] std::vector<FileFacts> facts() && { return std::move(facts_); }

 private:
  struct OpenFile;

  void open_next(RawBatch& batch);
  void take_line(RawBatch& batch);
  void end_record(RawBatch& batch, std::int64_t line);
  void close(bool is_text);

  const CorpusFiles& corpus_;
  std::string field_;
  std::vector<FileFacts> facts_;
  std::unique_ptr<OpenFile> open_;
  std::int64_t documents_ = 0;
  std::int64_t closed_bytes_ = 0;
};

}  // namespace spotweld::io
