#include "ir/core/operators.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "ir/core/enum_names.h"
#include "ir/core/error.h"
#include "ir/core/operator_loops.h"

namespace spotweld::ir {
namespace {

constexpr auto kUnaryNames = std::to_array<std::string_view>(
    {"-",     "!",   "abs", "floor", "ceil", "sqrt", "exp",  "expm1", "log",  "log1p", "log2",
     "log10", "sin", "cos", "tan",   "asin", "acos", "atan", "sinh",  "cosh", "tanh",  "erf"});
constexpr auto kBinaryNames =
    std::to_array<std::string_view>({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<",
                                     "<=", ">", ">=", "min", "max", "pow"});

template <std::floating_point T>
T apply_to_float(UnaryOp op, T x) {
  // clang-format off
  switch (op) {
    case UnaryOp::negate: return -x;
    case UnaryOp::abs: return std::abs(x);
    case UnaryOp::floor: return std::floor(x);
    case UnaryOp::ceil: return std::ceil(x);
    case UnaryOp::sqrt: return std::sqrt(x);
    case UnaryOp::exp: return std::exp(x);
    case UnaryOp::expm1: return std::expm1(x);
    case UnaryOp::log: return std::log(x);
    case UnaryOp::log1p: return std::log1p(x);
    case UnaryOp::log2: return std::log2(x);
    case UnaryOp::log10: return std::log10(x);
    case UnaryOp::sin: return std::sin(x);
    case UnaryOp::cos: return std::cos(x);
    case UnaryOp::tan: return std::tan(x);
    case UnaryOp::asin: return std::asin(x);
    case UnaryOp::acos: return std::acos(x);
    case UnaryOp::atan: return std::atan(x);
    case UnaryOp::sinh: return std::sinh(x);
    case UnaryOp::cosh: return std::cosh(x);
    case UnaryOp::tanh: return std::tanh(x);
    case UnaryOp::erf: return std::erf(x);
    case UnaryOp::invert: break;
  }
  // clang-format on
  internal_error("not an operator on floats");
}

template <std::floating_point T>
T apply_to_floats(BinaryOp op, T x, T y) {
  const bool x_is_less = x < y || (x == y && std::signbit(x));
  const bool unordered = std::isnan(x) || std::isnan(y);
  // clang-format off
  switch (op) {
    case BinaryOp::add: return x + y;
    case BinaryOp::subtract: return x - y;
    case BinaryOp::multiply: return x * y;
    case BinaryOp::divide: return x / y;
    case BinaryOp::remainder: return std::fmod(x, y);
    case BinaryOp::pow: return std::pow(x, y);
    case BinaryOp::min: return unordered ? x + y : x_is_less ? x : y;
    case BinaryOp::max: return unordered ? x + y : x_is_less ? y : x;
    default: internal_error("not an operator on floats");
  }
  // clang-format on
}

// Works in unsigned 64-bit words, which wrap, and leaves the narrowing to the caller.
template <std::integral T>
std::uint64_t apply_to_integers(BinaryOp op, T x, T y) {
  const std::uint64_t left = Scalar::of(x).bits;
  const std::uint64_t right = Scalar::of(y).bits;
  const std::uint64_t count = right & (8 * sizeof(T) - 1);
  const bool by_minus_one = std::is_signed_v<T> && right == ~std::uint64_t{0};
  if (is_division(op) && right == 0) internal_error("an unchecked division");
  // clang-format off
  switch (op) {
    case BinaryOp::add: return left + right;
    case BinaryOp::subtract: return left - right;
    case BinaryOp::multiply: return left * right;
    case BinaryOp::divide: return by_minus_one ? -left : Scalar::of(x / y).bits;
    case BinaryOp::remainder: return by_minus_one ? 0 : Scalar::of(x % y).bits;
    case BinaryOp::bit_and: return left & right;
    case BinaryOp::bit_or: return left | right;
    case BinaryOp::bit_xor: return left ^ right;
    case BinaryOp::shift_left: return left << count;
    case BinaryOp::shift_right: return Scalar::of(x >> count).bits;
    case BinaryOp::min: return x < y ? left : right;
    case BinaryOp::max: return x < y ? right : left;
    default: internal_error("not an operator on integers");
  }
  // clang-format on
}

template <class T>
bool compare(BinaryOp op, T x, T y) {
  // clang-format off
  switch (op) {
    case BinaryOp::equal: return x == y;
    case BinaryOp::not_equal: return x != y;
    case BinaryOp::less: return x < y;
    case BinaryOp::less_equal: return x <= y;
    case BinaryOp::greater: return x > y;
    default: return x >= y;
  }
  // clang-format on
}

template <class To, class From>
To convert_value(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= std::ldexp(From{1}, Limits::digits)) return Limits::max();
  }
  return static_cast<To>(value);
}

template <class T>
Scalar apply_as(UnaryOp op, Scalar operand) {
  if constexpr (std::is_floating_point_v<T>) {
    return Scalar::of(apply_to_float(op, operand.as<T>()));
  } else if constexpr (std::is_same_v<T, bool>) {
    return Scalar::of(!operand.as<bool>());
  } else {
    if (op == UnaryOp::invert) return Scalar::of(static_cast<T>(~operand.bits));
    const bool negative = std::is_signed_v<T> && operand.as<std::int64_t>() < 0;
    return op == UnaryOp::negate || negative ? Scalar::of(static_cast<T>(-operand.bits)) : operand;
  }
}

template <class T>
Scalar apply_as(BinaryOp op, Scalar left, Scalar right) {
  if (is_comparison(op)) return Scalar::of(compare(op, left.as<T>(), right.as<T>()));
  if constexpr (std::is_floating_point_v<T>) {
    return Scalar::of(apply_to_floats(op, left.as<T>(), right.as<T>()));
  } else {
    return Scalar::of(static_cast<T>(apply_to_integers(op, left.as<T>(), right.as<T>())));
  }
}

template <class T, auto kOp>
[[gnu::flatten]] void apply_each(std::uint64_t* results, const std::uint64_t* x, std::size_t x_step,
                                 const std::uint64_t* y, std::size_t y_step, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i, x += x_step, y += y_step) {
    if constexpr (std::is_same_v<decltype(kOp), UnaryOp>) {
      results[i] = apply_as<T>(kOp, {kind_of<T>, *x}).bits;
    } else {
      const Scalar right{kind_of<T>, *y};
      const bool is_by_zero = std::is_integral_v<T> && is_division(kOp) && right.as<T>() == T{};
      results[i] = is_by_zero ? 0 : apply_as<T>(kOp, {kind_of<T>, *x}, right).bits;
    }
  }
}

template <class From, class To>
void convert_each(std::uint64_t* results, const std::uint64_t* x, std::size_t x_step,
                  const std::uint64_t* /*y*/, std::size_t /*y_step*/, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i, x += x_step)
    results[i] = Scalar::of(convert_value<To>(Scalar{kind_of<From>, *x}.as<From>())).bits;
}

template <class Op, std::size_t... kOps>
OperatorLoop loop_among(Op op, ScalarKind kind, std::index_sequence<kOps...> /*all*/) {
  return dispatch(kind, [op]<class T>(T) {
    static constexpr std::array<OperatorLoop, sizeof...(kOps)> kLoops = {
        apply_each<T, static_cast<Op>(kOps)>...};
    return kLoops.at(static_cast<std::size_t>(op));
  });
}

}  // namespace

std::string_view name_of(UnaryOp op) { return kUnaryNames.at(static_cast<std::size_t>(op)); }
std::string_view name_of(BinaryOp op) { return kBinaryNames.at(static_cast<std::size_t>(op)); }
std::optional<UnaryOp> find_unary(std::string_view name) { return find_in<UnaryOp>(kUnaryNames, name); }
std::optional<BinaryOp> find_binary(std::string_view name) { return find_in<BinaryOp>(kBinaryNames, name); }

bool accepts(UnaryOp op, ScalarKind kind) {
  if (op == UnaryOp::invert) return !is_float(kind);
  if (op == UnaryOp::negate || op == UnaryOp::abs) return kind != ScalarKind::boolean;
  return is_float(kind);
}

bool accepts(BinaryOp op, ScalarKind kind) {
  if (op <= BinaryOp::remainder) return kind != ScalarKind::boolean;
  if (op <= BinaryOp::bit_xor) return !is_float(kind);
  if (op <= BinaryOp::shift_right) return is_integer(kind);
  return op != BinaryOp::pow || is_float(kind);
}

Scalar identity(BinaryOp op, ScalarKind kind) {
  return dispatch(kind, [op]<class T>(T zero) {
    using Limits = std::numeric_limits<T>;
    if (op == BinaryOp::add) return Scalar::of(zero);
    if (op == BinaryOp::multiply) return Scalar::of(T{1});
    if constexpr (Limits::has_infinity) {
      return Scalar::of(op == BinaryOp::min ? Limits::infinity() : -Limits::infinity());
    } else {
      return Scalar::of(op == BinaryOp::min ? Limits::max() : Limits::min());
    }
  });
}

Scalar apply(UnaryOp op, Scalar operand) {
  return dispatch(operand.kind, [&]<class T>(T) { return apply_as<T>(op, operand); });
}

Scalar apply(BinaryOp op, Scalar left, Scalar right) {
  return dispatch(left.kind, [&]<class T>(T) { return apply_as<T>(op, left, right); });
}

OperatorLoop loop_of(UnaryOp op, ScalarKind kind) {
  return loop_among(op, kind, std::make_index_sequence<static_cast<std::size_t>(UnaryOp::exp)>());
}

OperatorLoop loop_of(BinaryOp op, ScalarKind kind) {
  return loop_among(op, kind, std::make_index_sequence<static_cast<std::size_t>(BinaryOp::pow)>());
}

OperatorLoop conversion_loop(ScalarKind from, ScalarKind to) {
  return dispatch(from, [to]<class From>(From) {
    return dispatch(to, []<class To>(To) -> OperatorLoop { return convert_each<From, To>; });
  });
}

std::optional<Scalar> fold(UnaryOp op, Scalar operand) {
  if (is_transcendental(op)) return std::nullopt;
  return apply(op, operand);
}

std::optional<Scalar> fold(BinaryOp op, Scalar left, Scalar right) {
  if (is_transcendental(op) || (is_division(op) && is_integer(right.kind) && right.bits == 0)) {
    return std::nullopt;
  }
  return apply(op, left, right);
}

Scalar convert(Scalar value, ScalarKind kind) {
  return dispatch(value.kind, [&]<class From>(From) {
    return dispatch(kind, [&]<class To>(To) { return Scalar::of(convert_value<To>(value.as<From>())); });
  });
}

}  // namespace spotweld::ir
