#pragma once

#include <cstdint>
#include <vector>

#include "ir/data/source.h"
#include "ir/ops/sparse/row_buckets.h"
#include "runtime/pipeline/sink.h"

namespace spotweld::jobs {

struct CsrForm {
  ScalarKind index_kind = ScalarKind::i32;
  ScalarKind value_kind = ScalarKind::f32;
  bool sorts = false;
  bool sums = false;
};

/// Makes a matrix of staged entries, in little more memory than the matrix takes. It keeps them in *runs*,
/// each in the order of its buckets of rows. At the end it scatters a few buckets of all the runs at a time,
/// and gives their pages back as the matrix takes new ones.
///
/// It takes its outputs in order, from one thread, as `run_stream` gives them.
class CsrSink final : public runtime::Sink {
 public:
  /// It borrows all but `form`.
  CsrSink(const ir::ops::Accumulation& built, CsrForm form, const runtime::Memory& memory,
          const ir::Evaluator& evaluator);

  void consume(runtime::Rows rows, ir::Value output) override;
  ir::Value finish() override;

 private:
  struct Run {
    ir::Chunk entries;
    std::vector<std::int64_t> starts;  ///< Of each bucket, and then their number.
  };

  [[nodiscard]] ir::Expr as_input(const ir::Vector& staged) const;
  [[nodiscard]] ir::ops::MatrixShape shape() const;
  [[nodiscard]] ir::Value scatter_at_once() const;
  void flush();
  void add_ordered(const ir::Chunk& staged);
  void add_in_slices(const ir::Chunk& staged);
  void add_partitioned(const ir::Vector& staged);
  [[nodiscard]] std::int64_t entries_before(std::int64_t bucket) const;
  [[nodiscard]] ir::Value scatter(std::int64_t first_bucket, std::int64_t end_bucket) const;
  void copy_rows(const ir::Vector& rows, const ir::Chunk& matrix, std::int64_t first_row) const;

  const ir::ops::Accumulation& built_;
  CsrForm form_;
  const runtime::Memory& memory_;
  const ir::Evaluator& evaluator_;
  ir::ops::RowBuckets buckets_;
  Type staged_type_;
  std::vector<ir::Vector> pending_;  ///< The staged entries that are in no run yet.
  std::int64_t pending_count_ = 0;
  std::vector<Run> runs_;
  std::int64_t count_ = 0;  ///< Of the entries in the runs.
};

}  // namespace spotweld::jobs
