#include "runtime/io/matrices/matrix_market.h"

#include <cstddef>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

// Enough blocks for many threads. It is fixed, so that the batches are the same for any number of them.
constexpr std::size_t kBatchBytes = std::size_t{4} << 20;

std::int64_t first_stored_row(const MatrixMarketHeader& header, std::int64_t column) {
  if (header.symmetry == Symmetry::general) return 0;
  return header.symmetry == Symmetry::symmetric ? column : column + 1;
}

template <class Work>
auto with_zero_value(const MatrixMarketHeader& header, const Work& work) {
  return header.field == Field::integer ? work(std::int64_t{0}) : work(0.0);
}

template <class Value>
void append_mirror_images(ParsedBlock& entries, bool negates) {
  const std::int64_t stored = entries.positions.size();
  for (std::int64_t entry = 0; entry < stored; ++entry) {
    const auto [row, column] = entries.positions.at(entry);
    if (row == column) continue;
    const auto value = entries.values.at<Value>(entry);
    entries.positions.append({column, row});
    entries.values.append(negates ? -value : value);
  }
}

}  // namespace

MatrixMarketReader::MatrixMarketReader(std::unique_ptr<InputFile> input)
    : input_(std::move(input)),
      lines_(*input_),
      header_(read_matrix_market_header(lines_)),
      next_cell_{first_stored_row(header_, 0), 0} {}

CooMatrix MatrixMarketReader::outline() const { return finish({{header_.row_count, header_.column_count}}); }

CooMatrix MatrixMarketReader::read(const ir::RunTasks& run, bool to_the_end) {
  return naming_memory_failure(lines_.name(), [&] {
    ParsedBlock entries{{header_.row_count, header_.column_count}};
    std::vector<ParsedBlock> parsed;
    const auto gather = [&] {
      for (const ParsedBlock& block : std::exchange(parsed, {})) append(block, entries);
    };
    while (!is_done_ && (to_the_end || entries.positions.size() == 0)) {
      parsed = parse_batch(run, gather);
      if (is_done_ || !to_the_end) gather();
    }
    return finish(std::move(entries));
  });
}

MatrixMarketReader::Batch MatrixMarketReader::read_text() {
  Batch batch;
  try {
    for (std::size_t bytes = 0; bytes < kBatchBytes && !batch.is_last;) {
      std::optional<TextBlock> block = lines_.next_block();
      batch.is_last = !block;
      if (block) bytes += batch.blocks.emplace_back(std::move(*block)).text.size();
    }
  } catch (const Error&) {
    batch.is_last = true;
    batch.failure = std::current_exception();
  }
  return batch;
}

std::vector<ParsedBlock> MatrixMarketReader::parse_batch(const ir::RunTasks& run,
                                                         const std::function<void()>& meanwhile) {
  constexpr std::size_t kOtherTasks = 2;
  const Batch batch = std::move(text_);
  const auto parse = [&](std::size_t block) {
    return parse_block(lines_.name(), header_, batch.blocks[block], header_.entry_count - parsed_count_);
  };
  std::vector<std::optional<ParsedBlock>> parsed(batch.blocks.size());
  run(kOtherTasks + parsed.size(), [&](std::size_t task) {
    if (task == 0) {
      text_ = batch.is_last ? Batch() : read_text();
      return;
    }
    if (task == 1) return meanwhile();
    try {
      parsed[task - kOtherTasks] = parse(task - kOtherTasks);
    } catch (const Error&) {
      parsed[task - kOtherTasks] = std::nullopt;
    }
  });
  std::vector<ParsedBlock> blocks;
  for (std::size_t block = 0; block < parsed.size(); ++block) {
    // Which line is the first bad one depends on the count before it, so a block that has one goes again.
    if (!parsed[block] || parsed[block]->count > header_.entry_count - parsed_count_)
      parsed[block] = parse(block);
    parsed_count_ += blocks.emplace_back(*std::exchange(parsed[block], std::nullopt)).count;
  }
  if (batch.failure) std::rethrow_exception(batch.failure);
  is_done_ = batch.is_last;
  if (is_done_ && parsed_count_ < header_.entry_count)
    lines_.fail(fmt::format("the file ends after {} of {} entries", parsed_count_, header_.entry_count));
  return blocks;
}

void MatrixMarketReader::append(const ParsedBlock& block, ParsedBlock& entries) {
  if (header_.layout == Layout::coordinate) {
    entries.positions.append_all(block.positions);
    entries.values.append_all(block.values);
    return;
  }
  with_zero_value(header_, [&]<class Value>(Value zero) {
    for (std::int64_t entry = 0; entry < block.count; ++entry) {
      const Position cell = take_cell();
      const auto value = block.values.at<Value>(entry);
      if (value == zero) continue;
      entries.positions.append(cell);
      entries.values.append(value);
    }
  });
}

// An array runs down each column, and with symmetry holds only the lower triangle.
Position MatrixMarketReader::take_cell() {
  const Position cell = next_cell_;
  if (++next_cell_.row == header_.row_count)
    next_cell_ = {first_stored_row(header_, cell.column + 1), cell.column + 1};
  return cell;
}

CooMatrix MatrixMarketReader::finish(ParsedBlock entries) const {
  return with_zero_value(header_, [&]<class Value>(Value) {
    if (header_.symmetry != Symmetry::general)
      append_mirror_images<Value>(entries, header_.symmetry == Symmetry::skew_symmetric);
    DenseArray values = std::move(entries.values).finish(kind_of<Value>, {entries.positions.size()});
    return std::move(entries.positions).finish(std::move(values));
  });
}

CooMatrix OpenMatrix::finish(const ir::RunTasks& run) && {
  if (rest == nullptr) return std::move(start);
  CooMatrix whole = rest->read_rest(run);
  whole.row_ids = std::move(start.row_ids);
  whole.column_ids = std::move(start.column_ids);
  return whole;
}

OpenMatrix open_matrix_market(std::unique_ptr<InputFile> input) {
  auto reader = std::make_unique<MatrixMarketReader>(std::move(input));
  CooMatrix outline = reader->outline();
  return {std::move(outline), std::move(reader)};
}

}  // namespace spotweld::io
