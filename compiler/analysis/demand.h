#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::compiler {

/// Which parts of a value a program reads. A struct's parts are its fields, a vector's one part is its
/// element, and a dictionary's is its entry. What is not read could have any type.
class Demand {
 public:
  /// Nothing is read.
  Demand() = default;
  static Demand whole();
  /// The value is read, but of its parts only that one, and only so far.
  static Demand of_part(std::size_t index, Demand part);

  [[nodiscard]] bool is_read() const { return extent_ != Extent::nothing; }
  [[nodiscard]] bool is_whole() const { return extent_ == Extent::whole; }
  [[nodiscard]] Demand operator[](std::size_t index) const;
  void add(const Demand& other);

 private:
  enum class Extent : std::uint8_t { nothing, parts, whole };

  Extent extent_ = Extent::nothing;
  std::vector<Demand> parts_;
};

/// What is read of each `result` node that is not read whole.
ir::ExprMap<Demand> demand_on_results(const ir::Expr& program);

}  // namespace spotweld::compiler
