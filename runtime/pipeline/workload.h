#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/data/value.h"

namespace spotweld::runtime {

/// Some of a loop's rows.
struct Rows {
  std::int64_t first = 0;
  std::int64_t end = 0;
  [[nodiscard]] std::int64_t size() const { return end - first; }
};

/// How many bytes its scalars and offsets would take, packed.
std::int64_t bytes_of(const ir::Value& value);

/// Splits a loop into blocks of rows with equal work. A row counts one, and one more for each element of
/// the vectors in it. The blocks depend on the input alone, never on the threads, so floats add up the same.
class Workload {
 public:
  /// `inputs` are the loop's stored inputs. `has_inner_loop` says that a row costs far more than one step.
  Workload(const std::vector<ir::Vector>& inputs, std::int64_t length, bool has_inner_loop);

  [[nodiscard]] std::int64_t total() const { return total_; }
  /// The least work that is worth a block.
  [[nodiscard]] std::int64_t grain() const;
  /// The same if each row has so many iterations of inner loops.
  [[nodiscard]] std::int64_t grain(double inner_work) const;
  /// The first row of each block, and then the length. There is one block at least, and `most` at most.
  [[nodiscard]] std::vector<std::int64_t> split(std::int64_t grain, std::int64_t most) const;
  /// The end of the rows from `first` on that have about so much work. It is past `first`, and may be past
  /// the length.
  [[nodiscard]] std::int64_t end_of(std::int64_t first, std::int64_t work) const;
  /// The rows with at least so much work, in order.
  [[nodiscard]] std::vector<std::int64_t> rows_with(std::int64_t least) const;
  /// Rows with about so much `work`, about `share` of the way through all of it, unless they hold much more.
  [[nodiscard]] std::optional<Rows> sample(double share, std::int64_t work) const;

 private:
  struct NestedInput {
    ir::Vector vector;
    std::vector<std::int64_t> before_chunk;
  };

  [[nodiscard]] std::int64_t before(std::int64_t row) const;
  /// The first row, or the length, that has so much work before it.
  [[nodiscard]] std::int64_t row_after(std::int64_t work) const;
  /// The same but for `tolerance`, given an earlier row.
  [[nodiscard]] std::int64_t row_near(std::int64_t from, std::int64_t work, std::int64_t tolerance) const;

  std::vector<NestedInput> nested_;
  std::int64_t length_;
  std::int64_t total_ = 0;
  bool has_inner_loop_;
};

}  // namespace spotweld::runtime
