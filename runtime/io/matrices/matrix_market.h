#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <vector>

#include <spotweld/formats.h>

#include "ir/data/source.h"
#include "runtime/io/files/input_file.h"
#include "runtime/io/matrices/matrix_market_block.h"

namespace spotweld::io {

/// The entries of a matrix, a batch at a time or all that are left. After an error it must not be used.
class EntryReader {
 public:
  virtual ~EntryReader() = default;

  [[nodiscard]] virtual bool is_done() const = 0;
  [[nodiscard]] virtual CooMatrix read_batch(const ir::RunTasks& run) = 0;
  [[nodiscard]] virtual CooMatrix read_rest(const ir::RunTasks& run) = 0;
};

/// Reads the entries of a Matrix Market file, a batch of text at a time. Tasks parse a batch's blocks while
/// one more reads and unpacks the next batch, and another gathers the one before. The coordinate form keeps
/// its zeros, and the array form does not.
class MatrixMarketReader final : public EntryReader {
 public:
  /// Reads the header.
  explicit MatrixMarketReader(std::unique_ptr<InputFile> input);

  [[nodiscard]] bool is_done() const override { return is_done_; }

  /// The matrix with no entries.
  [[nodiscard]] CooMatrix outline() const;
  /// These give entries in the file's order, followed by the mirror images that a symmetry implies.
  [[nodiscard]] CooMatrix read_batch(const ir::RunTasks& run) override { return read(run, false); }
  [[nodiscard]] CooMatrix read_rest(const ir::RunTasks& run) override { return read(run, true); }

 private:
  struct Batch {
    std::vector<TextBlock> blocks;
    bool is_last = false;
    std::exception_ptr failure;  ///< Of the read after those blocks, whose own errors come first.
  };

  CooMatrix read(const ir::RunTasks& run, bool to_the_end);
  Batch read_text();
  std::vector<ParsedBlock> parse_batch(const ir::RunTasks& run, const std::function<void()>& meanwhile);
  void append(const ParsedBlock& block, ParsedBlock& entries);
  Position take_cell();
  [[nodiscard]] CooMatrix finish(ParsedBlock entries) const;

  std::unique_ptr<InputFile> input_;
  LineReader lines_;
  MatrixMarketHeader header_;
  Batch text_;  ///< Read, and not yet parsed.
  std::int64_t parsed_count_ = 0;
  Position next_cell_;
  bool is_done_ = false;
};

/// A matrix of which the shape and the ids have been read.
struct OpenMatrix {
  CooMatrix start;  ///< It has all the entries, or none if there is a `rest`.
  std::unique_ptr<EntryReader> rest;

  [[nodiscard]] CooMatrix finish(const ir::RunTasks& run) &&;
};

[[nodiscard]] OpenMatrix open_matrix_market(std::unique_ptr<InputFile> input);

}  // namespace spotweld::io
