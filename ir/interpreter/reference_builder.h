#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ir/data/value.h"

namespace spotweld::ir {

/// The meaning of the builders: it keeps every value merged, and does all its work at the end.
class ReferenceBuilder {
 public:
  /// `argument` is that of the `NewBuilder`, where the kind has one.
  ReferenceBuilder(BuilderType type, Value argument)
      : type_(std::move(type)), argument_(std::move(argument)) {}

  [[nodiscard]] const BuilderType& type() const { return type_; }
  /// For the kinds whose keys are positions, how many there are.
  [[nodiscard]] std::optional<std::int64_t> key_limit() const;

  void merge(Value value) { merged_.push_back(std::move(value)); }
  [[nodiscard]] Value result() const;

 private:
  /// From a value to the combiner's accumulator, and from that to a total.
  [[nodiscard]] Value enter(const Value& value) const;
  [[nodiscard]] Value finish(const Value& accumulator) const;
  /// Calls `each` with the combination of every prefix, and gives the last.
  Value reduce(const std::function<void(const Value&)>& each) const;
  [[nodiscard]] std::vector<Value> indexed() const;
  /// A dictionary, whose values are what `collapse` makes of each key's.
  [[nodiscard]] Value keyed(const std::function<Value(const std::vector<Value>&)>& collapse) const;
  [[nodiscard]] std::vector<Value> partitioned() const;

  BuilderType type_;
  Value argument_;
  std::vector<Value> merged_;
};

}  // namespace spotweld::ir
