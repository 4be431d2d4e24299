#pragma once

// Running the operations library on every back end, with C++ values as data.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/data/elements.h"
#include "ir/ops/sequence/sequences.h"
#include "tests/support/programs.h"

namespace spotweld::testing {

/// A nullable whose payload is chosen even if it is null. `std::optional` hides a zero.
template <class T>
struct Masked {
  T payload;
  bool is_valid = false;
};

/// A value and its type.
struct Datum {
  Datum(ir::Value stored, Type labelled) : value(std::move(stored)), type(std::move(labelled)) {}

  // NOLINTBEGIN(google-explicit-constructor)
  template <ScalarType T>
  Datum(T scalar) : Datum(ir::Scalar::of(scalar), kind_of<T>) {}
  Datum(const std::string& text)
      : Datum(Datum(std::vector<std::uint8_t>(text.begin(), text.end())).value, Type::string()) {}
  template <class T>
  Datum(const Masked<T>& masked)
      : Datum(Datum(std::tuple(masked.payload, masked.is_valid)).value, Type::nullable(Datum(T()).type)) {}
  template <class T>
  Datum(const std::optional<T>& maybe) : Datum(Masked<T>{maybe.value_or(T()), maybe.has_value()}) {}
  template <class... T>
  Datum(const std::tuple<T...>& fields)
      : Datum(std::apply([](const T&... field) { return structure({Datum(field)...}); }, fields)) {}
  template <class T>
  Datum(const std::vector<T>& elements)
      : Datum(vector(Datum(T()).type, {elements.begin(), elements.end()})) {}
  // NOLINTEND(google-explicit-constructor)

  static Datum structure(const std::vector<Datum>& fields);
  static Datum vector(const Type& element, const std::vector<Datum>& elements);

  ir::Value value;
  Type type;
};

/// The value of IR text.
Datum parsed(const std::string& text);

/// What `build` makes of its arguments, as a program on every engine, and as a lazy graph. Also expects the
/// program to print as text that parses back.
class Operation {
 public:
  using Build = std::function<ir::Expr(const ir::Exprs&)>;
  explicit Operation(Build build) : build_(std::move(build)) {}

  /// Expects every engine to give that value, of that type.
  void gives(const std::vector<Datum>& arguments, const Datum& expected) const;
  /// Expects every engine to give what `show` writes so.
  void shows(const std::vector<Datum>& arguments, const std::string& expected) const;
  /// Expects every engine to fail with a message that holds `part`.
  void fails(const std::vector<Datum>& arguments, ErrorCode code, const std::string& part) const;
  /// Expects a type error whose message holds `part`.
  void refuses(const std::vector<Datum>& arguments, const std::string& part) const;

 private:
  using Run = std::function<ir::Value()>;

  [[nodiscard]] ir::Lambda program(const std::vector<Datum>& arguments) const;
  void for_each_run(const std::vector<Datum>& arguments, const std::function<void(const Run&)>& expect) const;

  Build build_;
  /// One for each engine, by the arguments' types.
  mutable std::map<std::string, std::vector<runtime::Prepared>> prepared_;
};

/// The operation that applies `build` to each row of its arguments, which are vectors of one length.
Operation on_rows(const Operation::Build& build);

/// Each pair of one of `left` and one of `right`, as two columns.
template <class L, class R>
std::pair<std::vector<L>, std::vector<R>> all_pairs(const std::vector<L>& left, const std::vector<R>& right) {
  std::pair<std::vector<L>, std::vector<R>> columns;
  for (const L& x : left) {
    for (const R& y : right) {
      columns.first.push_back(x);
      columns.second.push_back(y);
    }
  }
  return columns;
}

/// Expects `build` to agree with `reference` on each such pair.
template <class L, class R, class Reference>
void expect_on_pairs(const std::vector<L>& left, const std::vector<R>& right, const Operation::Build& build,
                     const Reference& reference) {
  const auto [first, second] = all_pairs(left, right);
  std::vector<decltype(reference(L(), R()))> expected;
  for (std::size_t i = 0; i < first.size(); ++i) expected.push_back(reference(first[i], second[i]));
  on_rows(build).gives({first, second}, expected);
}

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace spotweld::testing
