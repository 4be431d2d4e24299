#include "compiler/analysis/ordering.h"

#include <algorithm>
#include <limits>
#include <span>

#include "ir/core/build.h"
#include "ir/core/traverse.h"

namespace spotweld::compiler {
namespace {

using namespace ir;

constexpr std::size_t kMostSteps = 64;
constexpr std::size_t kMostEdges = 12;

bool holds_integer(const Expr& expr) { return expr.type().is_scalar() && is_integer(expr.type().scalar()); }

template <class T>
std::span<const T> latest(const std::vector<T>& edges) {
  return std::span(edges).last(std::min(edges.size(), kMostEdges));
}

// With its operands' terms, this tells a node's value. There is none for a node that is not worth telling.
std::optional<std::uint64_t> attribute_of(const Expr& expr) {
  if (const auto* binary = expr.as<Binary>()) return static_cast<std::uint64_t>(binary->op);
  if (const auto* get = expr.as<GetField>()) return get->index;
  if (const auto value = literal_value(expr)) return value->bits;
  const bool has_none = expr.as<Cast>() != nullptr || expr.as<Length>() != nullptr ||
                        expr.as<Lookup>() != nullptr || expr.as<Find>() != nullptr ||
                        expr.as<Entries>() != nullptr;
  return has_none ? std::optional<std::uint64_t>(0) : std::nullopt;
}

}  // namespace

Ordering::Term Ordering::add(const Expr& expr, std::vector<Term> operands) {
  entries_.push_back({expr, std::move(operands), {}, {}});
  return entries_.size() - 1;
}

Ordering::Term Ordering::term(const Expr& expr) {
  if (expr.as<Variable>() != nullptr) {
    const auto known = variables_.find(expr);
    return known != variables_.end() ? known->second : variables_[expr] = add(expr);
  }
  if (const auto* checked = expr.as<Check>()) return term(checked->value);
  const auto attribute = attribute_of(expr);
  if (!attribute) return add(expr);

  std::vector<Term> operands;
  for_each_child(expr, [&](const Expr& operand) { operands.push_back(term(operand)); });
  const ScalarKind kind = expr.type().is_scalar() ? expr.type().scalar() : ScalarKind::boolean;
  std::vector<std::uint64_t> key = {expr.data().node.index(), *attribute, static_cast<std::uint64_t>(kind)};
  key.insert(key.end(), operands.begin(), operands.end());
  if (const auto known = operations_.find(key); known != operations_.end()) return known->second;
  const Term added = operations_[key] = add(expr, std::move(operands));
  if (const auto* probe = expr.as<Find>()) {
    const Term count = term(length(entries(probe->dictionary)));
    entries_[added].above.push_back({count, -1});
  }
  return added;
}

void Ordering::define(const Binding& binding) {
  const Term value = term(binding.value);
  variables_.emplace(binding.variable, value);
}

void Ordering::assume(Term left, Term right, int slack) {
  entries_[left].above.push_back({right, slack});
  entries_[right].below.push_back({left, slack});
  assumed_.emplace_back(left, right);
}

void Ordering::forget(std::size_t mark) {
  for (; assumed_.size() > mark; assumed_.pop_back()) {
    entries_[assumed_.back().first].above.pop_back();
    entries_[assumed_.back().second].below.pop_back();
  }
}

void Ordering::assume(const Binary& comparison, bool truth) {
  using enum BinaryOp;
  if (!holds_integer(comparison.left)) return;
  const BinaryOp op = comparison.op;
  Term left = term(comparison.left);
  Term right = term(comparison.right);
  if (op != equal && op != not_equal) {
    if ((op == less || op == less_equal) != truth) std::swap(left, right);
    assume(left, right, (op == less || op == greater) == truth ? -1 : 0);
    see_through_unsigned(left);
  } else if ((op == equal) == truth) {
    assume(left, right, 0);
    assume(right, left, 0);
  } else {
    assume_unequal(left, right);
    assume_unequal(right, left);
  }
}

void Ordering::assume_unequal(Term value, Term other) {
  if (proves(other, value, 0)) assume(other, value, -1);
}

// A negative integer becomes a u64 from 2^63 up, so one that is less than that was not changed by its cast.
void Ordering::see_through_unsigned(Term lesser) {
  const auto* widened = entries_[lesser].expr.as<Cast>();
  if (widened == nullptr || widened->kind != ScalarKind::u64 || !holds_integer(widened->operand)) return;
  begin_question();
  if (interval(lesser).high > std::numeric_limits<std::int64_t>::max()) return;
  const Term operand = entries_[lesser].operands[0];
  assume(operand, lesser, 0);
  assume(lesser, operand, 0);
}

void Ordering::begin_question() {
  intervals_.clear();
  slacks_tried_.clear();
  steps_ = 0;
}

bool Ordering::proves(Term left, Term right, int slack) {
  begin_question();
  return reaches(left, right, slack);
}

Ordering::Interval Ordering::limits(const Expr& expr) {
  const ScalarKind kind = expr.type().scalar();
  const auto wide = [&](Scalar value) {
    return is_signed(kind) ? Wide{value.as<std::int64_t>()} : Wide{value.bits};
  };
  if (const auto value = literal_value(expr)) return {wide(*value), wide(*value)};
  Interval all = {wide(identity(BinaryOp::max, kind)), wide(identity(BinaryOp::min, kind))};
  if (expr.as<Length>() != nullptr) all.low = 0;
  if (expr.as<Find>() != nullptr) all.low = -1;
  return all;
}

// A term that is met again while it is being worked out gives what is known of it so far, which is true too.
Ordering::Interval Ordering::interval(Term term) {
  const Entry& entry = entries_[term];
  if (const auto known = intervals_.find(term); known != intervals_.end()) return known->second;
  if (intervals_.size() >= kMostSteps || entry.expr.as<Literal>() != nullptr) return limits(entry.expr);
  Interval& known = intervals_[term] = limits(entry.expr);
  known = computed(term).value_or(known);
  for (const auto& [other, slack] : latest(entry.below))
    known.low = std::max(interval(other).low - slack, known.low);
  for (const auto& [other, slack] : latest(entry.above))
    known.high = std::min(interval(other).high + slack, known.high);
  return known;
}

std::optional<Ordering::Interval> Ordering::computed(Term term) {
  const Entry& entry = entries_[term];
  const auto unwrapped = [&](const Interval& exact) {
    return limits(entry.expr).holds(exact) ? std::optional(exact) : std::nullopt;
  };
  if (const auto* converted = entry.expr.as<Cast>())
    return holds_integer(converted->operand) ? unwrapped(interval(entry.operands[0])) : std::nullopt;
  const auto* binary = entry.expr.as<Binary>();
  if (binary == nullptr) return std::nullopt;
  const Interval x = interval(entry.operands[0]);
  const Interval y = interval(entry.operands[1]);
  const auto up_to = [](bool holds, Wide high) {
    return holds ? std::optional(Interval{0, high}) : std::nullopt;
  };
  // clang-format off
  switch (binary->op) {
    case BinaryOp::add: return unwrapped({x.low + y.low, x.high + y.high});
    case BinaryOp::subtract: return unwrapped({x.low - y.high, x.high - y.low});
    case BinaryOp::min: return Interval{std::min(x.low, y.low), std::min(x.high, y.high)};
    case BinaryOp::max: return Interval{std::max(x.low, y.low), std::max(x.high, y.high)};
    case BinaryOp::bit_and: return up_to(x.low >= 0 || y.low >= 0, y.low >= 0 ? y.high : x.high);
    case BinaryOp::shift_right: return up_to(x.low >= 0, x.high);
    // A divisor of zero has failed before its result is used.
    case BinaryOp::divide: return up_to(x.low >= 0 && y.low >= 0, x.high);
    case BinaryOp::remainder: return up_to(x.low >= 0 && y.low >= 0, y.high - 1);
    default: return std::nullopt;
  }
  // clang-format on
}

bool Ordering::reaches(Term left, Term right, Wide slack) {
  if (left == right && slack >= 0) return true;
  const Wide highest = interval(left).high;
  if (highest <= interval(right).low + slack) return true;
  const auto [tried, is_new] = slacks_tried_.emplace(left, slack);
  if (++steps_ > kMostSteps || (!is_new && slack <= tried->second)) return false;
  tried->second = slack;
  const auto leads_there = [&](const Edge& edge) { return reaches(edge.other, right, slack - edge.slack); };
  return std::ranges::any_of(latest(entries_[left].above), leads_there) ||
         reaches_by_operands(left, right, slack);
}

bool Ordering::reaches_by_operands(Term left, Term right, Wide slack) {
  if (!computed(left)) return false;
  const Entry& entry = entries_[left];
  const auto of = [&](std::size_t operand) { return interval(entry.operands[operand]); };
  // Whether it follows, given that left <= operand + excess.
  const auto by = [&](std::size_t operand, Wide excess = 0) {
    return reaches(entry.operands[operand], right, slack - excess);
  };
  if (entry.expr.as<Cast>() != nullptr) return by(0);
  // clang-format off
  switch (entry.expr.as<Binary>()->op) {
    case BinaryOp::add: return by(0, of(1).high) || by(1, of(0).high);
    case BinaryOp::subtract: return by(0, -of(1).low);
    case BinaryOp::min: return by(0) || by(1);
    case BinaryOp::max: return by(0) && by(1);
    case BinaryOp::bit_and: return (of(0).low >= 0 && by(0)) || (of(1).low >= 0 && by(1));
    case BinaryOp::shift_right: case BinaryOp::divide: return by(0);
    case BinaryOp::remainder: return by(1, -1);
    default: return false;
  }
  // clang-format on
}

}  // namespace spotweld::compiler
