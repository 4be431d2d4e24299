#include "bindings/substrait/aggregates.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "bindings/substrait/expressions.h"
#include "bindings/substrait/function_call.h"
#include "bindings/substrait/literals.h"
#include "ir/core/logical_type.h"
#include "ir/ops/numbers/decimals.h"

namespace spotweld::substrait {
namespace {

using ir::ops::AggregateFunction;
using ir::ops::IntegerOverflow;
using ir::ops::WindowFunction;

struct AggregateForm {
  AggregateFunction function;
  std::size_t least = 1;
  std::size_t most = 1;
};

// Substrait's names, and then DataFusion's.
const AggregateForm* find_aggregate(std::string_view name) {
  using enum AggregateFunction;
  static const std::map<std::string_view, AggregateForm> kForms = {{"count", {count, 0}},
                                                                   {"approx_count_distinct", {count}},
                                                                   {"sum", {sum}},
                                                                   {"sum0", {sum0}},
                                                                   {"avg", {mean}},
                                                                   {"product", {product}},
                                                                   {"min", {min}},
                                                                   {"max", {max}},
                                                                   {"any_value", {first}},
                                                                   {"bool_and", {bool_and}},
                                                                   {"bool_or", {bool_or}},
                                                                   {"variance", {var_samp}},
                                                                   {"std_dev", {std_samp}},
                                                                   {"corr", {corr, 2, 2}},
                                                                   {"median", {median}},
                                                                   {"mode", {mode}},
                                                                   {"string_agg", {string_agg, 2, 2}},
                                                                   {"approx_distinct", {count}},
                                                                   {"var", {var_samp}},
                                                                   {"var_pop", {var_pop}},
                                                                   {"stddev", {std_samp}},
                                                                   {"stddev_pop", {std_pop}}};
  const auto found = kForms.find(name);
  return found == kForms.end() ? nullptr : &found->second;
}

// Whether it is over distinct values. Partial aggregation is refused.
bool read_invocation(const Message& function, Tag phase, Tag invocation) {
  enum : std::int32_t { kInitialToResult = 3 };
  enum : std::int32_t { kDistinct = 2 };
  if (function.int32(phase) != 0 && function.int32(phase) != kInitialToResult)
    function.refuse("an aggregation phase other than INITIAL_TO_RESULT");
  const std::int32_t how = function.int32(invocation);
  if (how < 0 || how > kDistinct) function.refuse(fmt::format("the aggregation invocation {}", how));
  return how == kDistinct;
}

// DataFusion gives an aggregate no type, and yet the rest of its plan counts on these.
std::optional<Type> implied_type(AggregateFunction function, const Type& argument) {
  using enum AggregateFunction;
  if (function == min || function == max || function == first || function == mode || function == median ||
      function == product)
    return argument;
  if (!argument.is(LogicalKind::decimal)) return std::nullopt;
  const auto widened = [&](int digits, int places) {
    return Type::decimal(std::min(argument.logical().precision + digits, ir::kMostDigits),
                         std::min(argument.logical().scale + places, ir::kMostDigits));
  };
  if (function == mean) return widened(4, 4);
  return function == sum ? std::optional(widened(10, 0)) : std::nullopt;
}

bool is_exact_in_float(const Type& type) {
  constexpr int kDigitsInFloat = 15;
  return !ir::ops::is_exact(type) ||
         ir::ops::common_exact_type(type, Type::decimal(1, 0)).logical().precision <= kDigitsInFloat;
}

TypedMeasure measure_of(FunctionCall& call, bool is_distinct) {
  using enum AggregateFunction;
  const AggregateForm* form = find_aggregate(call.name);
  if (form == nullptr) call.refuse();
  call.expect_count(form->least, form->most);
  ir::ops::Measure measure{form->function, call.values()};
  measure.is_distinct = is_distinct || call.name.starts_with("approx_");

  const std::string_view overflow = call.option("overflow", {"ERROR", "SILENT", "SATURATE"});
  measure.on_overflow = overflow == "ERROR"    ? IntegerOverflow::fail
                        : overflow == "SILENT" ? IntegerOverflow::wrap
                                               : IntegerOverflow::saturate;
  if (overflow == "SATURATE" && call.size() > 0 && call.arguments[0].type.is_logical())
    call.refuse("with the option 'overflow' as SATURATE, on " + call.arguments[0].type.to_string());
  call.option("rounding", {"TIE_TO_EVEN"});
  if (call.name == "any_value") call.option("ignore_nulls", {"TRUE"});
  if (call.name == "median" && call.has_word()) call.word({"EXACT", "APPROXIMATE"});
  if (call.name == "variance" || call.name == "std_dev") {
    const std::string_view of = call.has_word() ? call.word({"SAMPLE", "POPULATION"})
                                                : call.option("distribution", {"SAMPLE", "POPULATION"});
    if (of == "POPULATION") measure.function = measure.function == var_samp ? var_pop : std_pop;
  }
  // count(1) is count(*).
  if (measure.function == count && !measure.is_distinct && call.size() == 1 && known_integer(call[0]))
    measure.arguments.clear();

  const std::optional<Type> type =
      call.type || call.size() == 0 ? call.type : implied_type(measure.function, call.arguments[0].type);
  // A median is interpolated as an f64.
  if (measure.function == median && ir::ops::is_exact(*type) && !is_exact_in_float(call[0].type().non_null()))
    call.refuse("of numbers with more than 15 digits");
  const bool computes_in_type = measure.function == mean || measure.function == product;
  if (computes_in_type ||
      (type && type->is_scalar() && (measure.function == sum || measure.function == sum0)))
    measure.type = type;
  return {measure, type};
}

// The fields of WindowFunction, of which a WindowRelFunction has all but the first two.
enum WindowTag : Tag {
  kPartitions = 2,
  kWindowSorts = 3,
  kUpperBound = 4,
  kLowerBound = 5,
  kWindowPhase = 6,
  kWindowType = 7,
  kWindowArguments = 9,
  kWindowInvocation = 10,
  kWindowOptions = 11,
  kBoundsType = 12,
};

// In rows from the current one. Nothing if it is unbounded.
std::optional<std::int64_t> read_bound(const std::optional<Encoded>& encoded, Reading& reading) {
  enum : Tag { kPreceding = 1, kFollowing, kCurrentRow, kUnbounded };
  enum : Tag { kOffset = 1, kOffsetExpression };
  if (!encoded) return std::nullopt;
  const Message bound(*encoded, "Bound", {kPreceding, kFollowing, kCurrentRow, kUnbounded});
  const Tag kind = bound.choice();
  if (kind == kUnbounded) return std::nullopt;
  const Message distance(bound.message(kind), "Bound", {kOffset, kOffsetExpression});
  const std::optional<std::int64_t> rows = distance.has(kOffsetExpression)
                                               ? read_count(distance.message(kOffsetExpression), reading)
                                               : distance.integer(kOffset);
  if (!rows || *rows < 0) distance.reject("a window's bound must be a count");
  return kind == kCurrentRow ? 0 : kind == kPreceding ? -*rows : *rows;
}

ir::ops::Frame read_frame(const Message& function, Reading& reading) {
  enum : std::int32_t { kRows = 1, kRange };
  const std::int32_t unit = function.int32(kBoundsType);
  if (unit < 0 || unit > kRange) function.refuse(fmt::format("the bounds type {}", unit));
  const ir::ops::Frame frame{unit == kRange ? ir::ops::Frame::Unit::range : ir::ops::Frame::Unit::rows,
                             read_bound(function.optional(kLowerBound), reading),
                             read_bound(function.optional(kUpperBound), reading)};
  if (unit == kRange && (frame.start.value_or(0) != 0 || frame.end.value_or(0) != 0))
    function.refuse("a RANGE frame with an offset");
  return frame;
}

// Adds the function to `window`, and gives the plan's type for it.
std::optional<Type> add_window_function(const Message& function, ir::ops::Window& window, Scope& scope) {
  using enum WindowFunction::Kind;
  struct Form {
    WindowFunction::Kind kind;
    std::size_t least = 0;
    std::size_t most = 0;
  };
  static const std::map<std::string_view, Form> kForms = {{"row_number", {row_number}},
                                                          {"rank", {rank}},
                                                          {"dense_rank", {dense_rank}},
                                                          {"percent_rank", {percent_rank}},
                                                          {"cume_dist", {cume_dist}},
                                                          {"ntile", {ntile, 1, 1}},
                                                          {"lag", {lag, 1, 3}},
                                                          {"lead", {lead, 1, 3}},
                                                          {"first_value", {first_value, 1, 1}},
                                                          {"last_value", {last_value, 1, 1}},
                                                          {"nth_value", {nth_value, 2, 2}}};
  scope.reading.steps.spend(function);
  FunctionCall call(function, {kWindowArguments, kWindowOptions, kWindowType}, scope);
  const bool is_distinct = read_invocation(function, kWindowPhase, kWindowInvocation);
  WindowFunction& added =
      window.functions.emplace_back(WindowFunction{.frame = read_frame(function, scope.reading)});
  return call.translate([&]() -> std::optional<Type> {
    const auto found = kForms.find(call.name);
    if (found == kForms.end()) {
      const TypedMeasure typed = measure_of(call, is_distinct);
      added.kind = aggregate;
      added.measure = typed.measure;
      return typed.type;
    }
    if (is_distinct) call.refuse("with DISTINCT");
    call.expect_count(found->second.least, found->second.most);
    added.kind = found->second.kind;
    added.arguments = call.values();
    if (call.size() == 3) added.arguments[2] = fit(call[2], call.arguments[0].type).value;
    const bool counts = added.kind < lag && added.kind != percent_rank && added.kind != cume_dist;
    if (!call.type && counts && scope.reading.declarations.is_from_datafusion()) return ScalarKind::u64;
    return call.type || added.kind < lag ? call.type : call.arguments[0].type;
  });
}

std::vector<Typed> add_window(const Encoded& place, const ir::ops::Window& window,
                              const std::vector<std::optional<Type>>& types, Scope& scope) {
  if (!scope.rows) place.refuse("a window function outside a projection");
  scope.rows = scope.rows->window(window);
  std::vector<Typed> added;
  for (const ir::Expr& column : std::span(scope.rows->columns()).last(types.size()))
    added.push_back(finished(column, types[added.size()]));
  return added;
}

}  // namespace

TypedMeasure read_measure(const Encoded& encoded, Scope& scope) {
  enum : Tag { kSorts = 3, kPhase, kType, kInvocation, kArguments, kOptions };
  const Message function(
      encoded, "AggregateFunction",
      {FunctionCall::kReference, kSorts, kPhase, kType, kInvocation, kArguments, kOptions});
  FunctionCall call(function, {kArguments, kOptions, kType}, scope);
  TypedMeasure typed =
      call.translate([&] { return measure_of(call, read_invocation(function, kPhase, kInvocation)); });
  typed.measure.order = read_sort_keys(function.messages(kSorts), scope);
  return typed;
}

Typed finished(const ir::Expr& column, const std::optional<Type>& type) {
  return type ? fit(column, *type) : as_it_is(column);
}

Typed read_window_call(const Encoded& encoded, Scope& scope) {
  const Message function(
      encoded, "WindowFunction",
      {FunctionCall::kReference, kPartitions, kWindowSorts, kUpperBound, kLowerBound, kWindowPhase,
       kWindowType, kWindowArguments, kWindowInvocation, kWindowOptions, kBoundsType});
  ir::ops::Window window{values_of(read_expressions(function.messages(kPartitions), scope)),
                         read_sort_keys(function.messages(kWindowSorts), scope)};
  const std::optional<Type> type = add_window_function(function, window, scope);
  return add_window(function, window, {type}, scope)[0];
}

std::vector<Typed> read_window_calls(const std::vector<Encoded>& functions, ir::ops::Window window,
                                     Scope& scope) {
  if (functions.empty()) return {};
  std::vector<std::optional<Type>> types;
  for (const Encoded& encoded : functions) {
    const Message function(encoded, "WindowRelFunction",
                           {FunctionCall::kReference, kUpperBound, kLowerBound, kWindowPhase, kWindowType,
                            kWindowArguments, kWindowInvocation, kWindowOptions, kBoundsType});
    types.push_back(add_window_function(function, window, scope));
  }
  return add_window(functions[0], window, types, scope);
}

}  // namespace spotweld::substrait
