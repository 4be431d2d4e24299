#include "runtime/jobs/csr_sink.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

#include "ir/data/leaves.h"
#include "ir/ops/sparse/matrix.h"
#include "runtime/memory/nested_columns.h"
#include "runtime/pipeline/residence.h"

namespace spotweld::jobs {
namespace {

namespace ops = ir::ops;

// Runs grow with the stream, so that there are few, and each has work for many threads.
constexpr std::int64_t kShortestRun = 1 << 19;
constexpr std::int64_t kRunShare = 64;
// Entries are held twice while they are partitioned or scattered, so about one part in so many are at once.
constexpr std::int64_t kScatteredShare = 24;
// So many entries fill whole huge pages, which two threads would otherwise both wait for.
constexpr std::int64_t kCopiedAtOnce = 1 << 19;

}  // namespace

CsrSink::CsrSink(const ops::Accumulation& built, CsrForm form, const runtime::Memory& memory,
                 const ir::Evaluator& evaluator)
    : built_(built),
      form_(form),
      memory_(memory),
      evaluator_(evaluator),
      buckets_(built.rows),
      staged_type_(built.staged_type(form.value_kind)) {}

ir::Expr CsrSink::as_input(const ir::Vector& staged) const {
  return ir::input(staged, Type::vector(staged_type_));
}

ops::MatrixShape CsrSink::shape() const {
  return {built_.rows.size(), built_.columns.size(), form_.index_kind};
}

void CsrSink::consume(runtime::Rows /*rows*/, ir::Value output) {
  // A GPU scatters all its entries at once, where they are.
  const bool stays = runtime::is_on_gpu(output) && runs_.empty();
  const std::int64_t run_length = std::max(kShortestRun, count_ / kRunShare);
  if (!stays && output.vector().length() >= run_length) flush();
  pending_count_ += output.vector().length();
  pending_.push_back(std::exchange(output, {}).vector());
  if (!stays && pending_count_ >= run_length) flush();
}

void CsrSink::flush() {
  if (std::exchange(pending_count_, 0) == 0) return pending_.clear();
  ir::Vector staged = ir::chain(std::exchange(pending_, {}));
  if (evaluator_.evaluate(buckets_.are_in_order(as_input(staged))).scalar().as<bool>()) {
    // Short chunks are joined, since only whole pages can be given back.
    if (staged.length() / std::ssize(staged.chunks()) < kShortestRun / 4)
      staged = evaluator_.evaluate(as_input(staged)).vector();
    for (const ir::Chunk& chunk : staged.chunks()) add_ordered(chunk);
  } else if (staged.chunks().size() > 1) {
    add_partitioned(staged);
  } else {
    const ir::Chunk only = staged.chunks()[0];
    staged = ir::Vector(ir::Chunk::empty(staged_type_));  // So that `only` alone holds its buffers.
    add_in_slices(only);
  }
}

void CsrSink::add_ordered(const ir::Chunk& staged) {
  const ir::Vector starts = evaluator_.view(buckets_.starts(as_input(ir::Vector(staged)))).vector();
  Run& run = runs_.emplace_back(Run{buckets_.bucketed(staged)});
  for (std::int64_t i = 0; i < starts.length(); ++i) run.starts.push_back(starts.at(i).integer());
  count_ += staged.length;
}

// One chunk may be much of the stream.
void CsrSink::add_in_slices(const ir::Chunk& staged) {
  const std::int64_t longest = std::max(4 * kShortestRun, (count_ + staged.length) / kScatteredShare);
  for (std::int64_t first = 0; first < staged.length; first += longest) {
    runtime::discard_front(staged, first);
    add_partitioned(ir::Vector(staged.slice(first, std::min(longest, staged.length - first))));
  }
  if (staged.length > longest) runtime::discard_front(staged, staged.length);
}

void CsrSink::add_partitioned(const ir::Vector& staged) {
  const ir::Chunk buckets = evaluator_.evaluate(buckets_.partition(as_input(staged))).vector().chunks()[0];
  Run& run = runs_.emplace_back(Run{buckets.children[0]});
  for (std::int64_t i = 0; i <= buckets.length; ++i) run.starts.push_back(buckets.offset(i));
  count_ += staged.length();
}

ir::Value CsrSink::scatter_at_once() const {
  ir::Exprs staged;
  for (const ir::Vector& chunk : pending_) staged.push_back(as_input(chunk));
  const ir::Expr matrix = ops::scatter_csr(built_.join(staged, form_.value_kind), shape());
  return evaluator_.evaluate(ops::tidied(matrix, form_.sorts, form_.sums));
}

ir::Value CsrSink::finish() {
  if (runs_.empty()) return scatter_at_once();
  flush();
  const ir::Chunk rows =
      runtime::nested_columns(memory_, Type::structure({form_.index_kind, form_.value_kind}),
                              built_.rows.count(), count_, runtime::Spilling::if_short);
  const std::int64_t share = std::max(count_ / kScatteredShare, kShortestRun / 2);
  ir::Value::Fields matrix;
  for (std::int64_t first = 0, end = 1; first < buckets_.count(); first = end++) {
    const std::int64_t last = std::min(first + buckets_.most_at_once(), buckets_.count());
    const std::int64_t most = entries_before(first) + share;
    while (end < last && entries_before(end + 1) <= most) ++end;
    matrix = scatter(first, end).fields();
    for (const Run& run : runs_) runtime::discard_front(run.entries, run.starts[end]);
    copy_rows(std::exchange(matrix[ops::kRows], {}).vector(), rows, buckets_.first_row(first));
  }
  runs_.clear();
  matrix[ops::kRows] = ir::Vector(runtime::without_spare_room(rows));
  return matrix;
}

std::int64_t CsrSink::entries_before(std::int64_t bucket) const {
  std::int64_t count = 0;
  for (const Run& run : runs_) count += run.starts[bucket];
  return count;
}

// Bucket after bucket, so that few rows are written to at once.
ir::Value CsrSink::scatter(std::int64_t first_bucket, std::int64_t end_bucket) const {
  const Type entry = buckets_.bucketed_type(staged_type_);
  std::vector<ir::Chunk> pieces = {ir::Chunk::empty(entry)};
  for (std::int64_t bucket = first_bucket; bucket < end_bucket; ++bucket) {
    for (const auto& [entries, starts] : runs_) {
      if (const std::int64_t count = starts[bucket + 1] - starts[bucket]; count > 0)
        pieces.push_back(entries.slice(starts[bucket], count));
    }
  }
  const ir::Expr entries = ir::input(ir::Vector(std::move(pieces)), Type::vector(entry));
  const ir::Expr matrix = buckets_.scatter(entries, first_bucket, end_bucket, shape());
  return evaluator_.view(ops::tidied(matrix, form_.sorts, form_.sums));
}

void CsrSink::copy_rows(const ir::Vector& rows, const ir::Chunk& matrix, std::int64_t first_row) const {
  std::vector<std::function<void()>> copies;
  std::int64_t row = first_row;
  std::int64_t position = runtime::peek_offset(matrix, row);
  for (const ir::Chunk& chunk : rows.chunks()) {
    const std::int64_t shift = position - chunk.offset(0);
    copies.emplace_back([&chunk, &matrix, row, shift] { runtime::copy_ends(chunk, matrix, row, shift); });
    row += chunk.length;
    for (const std::int64_t end = chunk.offset(chunk.length) + shift; position < end;) {
      const std::int64_t count = std::min(end - position, kCopiedAtOnce - position % kCopiedAtOnce);
      for (std::size_t field = 0; field < matrix.children[0].children.size(); ++field) {
        copies.emplace_back([&chunk, &matrix, field, position, shift, count] {
          runtime::copy_elements(chunk.children[0].children[field], position - shift,
                                 matrix.children[0].children[field], position, count);
        });
      }
      position += count;
    }
  }
  evaluator_.run(copies.size(), [&](std::size_t number) { copies[number](); });
}

}  // namespace spotweld::jobs
