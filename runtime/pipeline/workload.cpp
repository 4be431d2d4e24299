#include "runtime/pipeline/workload.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "runtime/memory/spilling.h"

namespace spotweld::runtime {
namespace {

// The least work that is worth a task: for plain rows, for rows that are walked, and for rows whose inner
// loops cost what the input does not show.
constexpr std::int64_t kPlainGrain = 32768;
constexpr std::int64_t kNestedGrain = 4096;
constexpr std::int64_t kOpaqueGrain = 64;
// Each block costs the host some microseconds, so only large ones come in more than the usual number.
constexpr std::int64_t kUsualBlocks = 256;
constexpr std::int64_t kLargeBlock = 1 << 18;
constexpr std::int64_t kMostBlocks = 1024;
constexpr std::int64_t kSampledShare = 64;
// A block's end may be off by one part in so many of its work.
constexpr std::int64_t kEvenness = 16;
// Blocks of plain rows start on a cache line, and end with a whole group of lanes.
constexpr std::int64_t kRowAlignment = 64;

bool is_nested(const ir::Chunk& chunk) {
  return chunk.form == ir::Form::vectors || std::ranges::any_of(chunk.children, is_nested);
}

// Rises with `row` by the number of elements, at any depth, in each row.
std::int64_t elements_to(const ir::Chunk& chunk, std::int64_t row) {
  if (chunk.form == ir::Form::vectors) {
    const std::int64_t offset = peek_offset(chunk, row);
    return offset + elements_to(chunk.children[0], offset);
  }
  std::int64_t total = 0;
  for (const ir::Chunk& field : chunk.children) total += elements_to(field, row);
  return total;
}

std::int64_t elements_before(const ir::Chunk& chunk, std::int64_t row) {
  return elements_to(chunk, row) - elements_to(chunk, 0);
}

std::int64_t bytes_of(const ir::Chunk& chunk) {
  if (chunk.form == ir::Form::scalars) return chunk.length * size_of(chunk.column.kind);
  if (chunk.form == ir::Form::vectors) {
    const std::int64_t first = peek_offset(chunk, 0);
    return chunk.length * size_of(chunk.column.kind) +
           bytes_of(chunk.children[0].slice(first, peek_offset(chunk, chunk.length) - first));
  }
  std::int64_t bytes = 0;
  for (const ir::Chunk& field : chunk.children) bytes += bytes_of(field);
  return bytes;
}

}  // namespace

std::int64_t bytes_of(const ir::Value& value) {
  if (value.is_scalar()) return size_of(value.scalar().kind);
  std::int64_t bytes = 0;
  if (value.is_vector()) {
    for (const ir::Chunk& chunk : value.vector().chunks()) bytes += bytes_of(chunk);
  } else {
    for (const ir::Value& field : value.fields()) bytes += bytes_of(field);
  }
  return bytes;
}

Workload::Workload(const std::vector<ir::Vector>& inputs, std::int64_t length, bool has_inner_loop)
    : length_(length), has_inner_loop_(has_inner_loop) {
  for (const ir::Vector& input : inputs) {
    if (!is_nested(input.chunks()[0])) continue;
    std::vector<std::int64_t> totals = {0};
    for (const ir::Chunk& chunk : input.chunks())
      totals.push_back(totals.back() + elements_before(chunk, chunk.length));
    nested_.push_back({input, std::move(totals)});
  }
  total_ = before(length);
}

std::int64_t Workload::before(std::int64_t row) const {
  std::int64_t work = row;
  for (const auto& [vector, before_chunk] : nested_) {
    const std::size_t chunk = vector.chunk_at(row);
    work += before_chunk[chunk] + elements_before(vector.chunks()[chunk], row - vector.chunk_start(chunk));
  }
  return work;
}

std::int64_t Workload::row_after(std::int64_t work) const {
  const auto rows = std::views::iota(std::int64_t{0}, length_);
  return std::ranges::partition_point(rows, [&](std::int64_t row) { return before(row) < work; }) -
         rows.begin();
}

// Each step of a search misses the cache, and most rows are even enough for a guess to do.
std::int64_t Workload::row_near(std::int64_t from, std::int64_t work, std::int64_t tolerance) const {
  if (tolerance < kRowAlignment) return row_after(work);
  const double rows_per_work = static_cast<double>(length_) / static_cast<double>(total());
  const auto rows_ahead = static_cast<std::int64_t>(static_cast<double>(work - before(from)) * rows_per_work);
  const std::int64_t guess = std::clamp<std::int64_t>(from + rows_ahead, 0, length_);
  return std::abs(before(guess) - work) <= tolerance ? guess : row_after(work);
}

std::int64_t Workload::end_of(std::int64_t first, std::int64_t work) const {
  if (!nested_.empty()) return std::max(row_after(before(first) + work), first + 1);
  return first + (work < kRowAlignment ? std::max<std::int64_t>(work, 1) : work - work % kRowAlignment);
}

std::vector<std::int64_t> Workload::rows_with(std::int64_t least) const {
  std::vector<std::int64_t> rows;
  for (std::int64_t unit = least; !nested_.empty() && unit <= total(); unit += least) {
    const std::int64_t row = row_after(unit) - 1;
    if (before(row + 1) - before(row) >= least && (rows.empty() || rows.back() != row)) rows.push_back(row);
  }
  return rows;
}

std::optional<Rows> Workload::sample(double share, std::int64_t work) const {
  const auto unit = static_cast<std::int64_t>(share * static_cast<double>(total()));
  const Rows rows{row_after(unit + 1) - 1, row_after(unit + work)};
  const bool is_few = before(rows.end) - before(rows.first) <= std::max(2 * work, total() / kSampledShare);
  return is_few ? std::optional(rows) : std::nullopt;
}

std::int64_t Workload::grain() const {
  if (!has_inner_loop_) return kPlainGrain;
  return nested_.empty() ? kOpaqueGrain : kNestedGrain;
}

std::int64_t Workload::grain(double inner_work) const {
  if (!nested_.empty()) return grain();
  return static_cast<std::int64_t>(std::max(kPlainGrain / (inner_work + 1), 2.0));
}

std::vector<std::int64_t> Workload::split(std::int64_t grain, std::int64_t most) const {
  const std::int64_t work = total();
  const std::int64_t count =
      std::min({work / grain, most, std::clamp(work / kLargeBlock, kUsualBlocks, kMostBlocks)});
  std::vector<std::int64_t> starts = {0};
  for (std::int64_t block = 1; block < count; ++block) {
    const std::int64_t share = work / count * block;
    const std::int64_t row = nested_.empty()
                                 ? share - share % (work / count < kRowAlignment ? 1 : kRowAlignment)
                                 : row_near(starts.back(), share, work / count / kEvenness);
    if (row > starts.back() && row < length_) starts.push_back(row);
  }
  starts.push_back(length_);
  return starts;
}

}  // namespace spotweld::runtime
