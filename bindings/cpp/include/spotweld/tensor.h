#pragma once

// Lazy arrays with axes. Operators and maths broadcast as in NumPy, and have the rules of arithmetic.h.
// docs/arrays.md is the guide.

#include <array>
#include <numeric>
#include <tuple>
#include <utility>

#include <spotweld/any_tensor.h>
#include <spotweld/arithmetic.h>
#include <spotweld/context.h>
#include <spotweld/inputs.h>
#include <spotweld/sequences.h>

namespace spotweld {

/// The axes to reduce, or the one to work along: `Axis{1}`, or `Axis{0, -1}`.
struct Axis {
  Axis(std::initializer_list<std::int64_t> given) : axes(given) {}
  Axes axes;
};

/// Has a reduction leave its axes, with an extent of 1, so that its result broadcasts against its input.
struct KeepAxes {
  bool is_set = false;
};
inline constexpr KeepAxes keep_axes{true};  // NOLINT(readability-identifier-naming)

template <class T>
class Tensor : public AnyTensor {
 public:
  /// Throws unless its elements have a type that `T` stands for.
  explicit Tensor(const AnyTensor& untyped) : AnyTensor(untyped) {
    if (!Codec<T>::accepts(element_type())) static_cast<void>(Array<T>(reshape({-1}).flat()));
  }
  /// An array's elements in C order. The first extent may be -1.
  Tensor(const Array<T>& elements, const Extents& shape) : AnyTensor(filled_by(elements, shape)) {}

  /// As Python's `x[a, b]`. Each part is an index, a `Slice`, `new_axis` or `other_axes`.
  template <class... Parts>
  Tensor operator()(const Parts&... parts) const {
    return Tensor(at({Subscript(parts)...}));
  }
  /// The elements in C order.
  [[nodiscard]] Array<T> elements() const { return Array<T>(reshape({-1}).flat()); }
};

/// An evaluated tensor, in C order.
template <class T>
struct TensorResult {
  Extents shape;
  Vec<T> values;
};

namespace detail {

template <class T>
std::type_identity<T> element_in(const Tensor<T>&);
template <class T>
concept IsTensor = requires(const T& tensor) { element_in(tensor); };
template <class... T>
concept TensorOperands = (IsTensor<T> || ...) && ((IsTensor<T> || Operand<T>) && ...);

/// What a function of elements is given for an operand.
template <class T>
struct Given {
  using Type = T;
};
template <IsTensor T>
struct Given<T> {
  using Type = Lazy<typename decltype(element_in(std::declval<const T&>()))::type>;
};

template <class T>
AnyTensor as_tensor(const T& operand) {
  if constexpr (IsTensor<T>) {
    return operand;
  } else {
    const AnyLazy value = spotweld::lazy(operand);
    return {value, value.type().is_vector() ? Extents{kUnknownExtent} : Extents()};
  }
}

// A C++ number stays one, so that it takes the other operand's type.
template <class T>
auto given(const T& operand, const AnyLazy& element) {
  if constexpr (IsTensor<T>) {
    return typename Given<T>::Type(element);
  } else if constexpr (LazyValue<T>) {
    return Lazy<ItemOf<T>>(element);
  } else {
    return operand;
  }
}

template <class T>
Tensor<T> reduced(const AnyTensor& result, const Axis& axis, KeepAxes keep) {
  return Tensor<T>(keep.is_set ? result.with_unit_axes(axis.axes) : result);
}

SPOTWELD_API std::int64_t only_axis(std::string_view operation, const Axis& axis);

}  // namespace detail

/// Borrows a contiguous range, which holds the elements in C order.
template <std::ranges::range Range>
auto view(Range&& range, const Extents& shape) {
  return Tensor<detail::ElementIn<Range>>(spotweld::view(std::forward<Range>(range)), shape);
}

/// The same with any strides, in elements, and the first element at `offset`.
template <std::ranges::range Range>
auto view(Range&& range, const Extents& shape, const Extents& strides, std::int64_t offset = 0) {
  static_assert(std::ranges::borrowed_range<Range>, "sw::view would outlive this temporary; use sw::own");
  return Tensor<detail::ElementIn<Range>>(AnyTensor(detail::view_range(range), offset, shape, strides));
}

template <class T>
auto full(const Extents& shape, const T& value) {
  return Tensor<detail::Lifted<T>>(detail::as_tensor(value).broadcast_to(shape));
}

/// `function` of one element of each operand, once they are broadcast. It is called once, now.
template <class Function, class... Operands>
  requires detail::TensorOperands<Operands...>
auto zip_with(Function function, const Operands&... operands) {
  using Result = decltype(function(detail::given(operands, std::declval<const AnyLazy&>())...));
  const auto traced = [&](const std::vector<AnyLazy>& elements) -> AnyLazy {
    auto element = elements.begin();
    return spotweld::lazy(std::apply(function, std::tuple{detail::given(operands, *element++)...}));
  };
  return Tensor<detail::Lifted<Result>>(AnyTensor::map("map", {detail::as_tensor(operands)...}, traced));
}

template <class T, class Function>
auto map(const Tensor<T>& tensor, Function function) {
  return spotweld::zip_with(function, tensor);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPOTWELD_BINARY(function)                                                                          \
  template <class Left, class Right>                                                                       \
    requires detail::TensorOperands<Left, Right>                                                           \
  auto function(const Left& left, const Right& right) {                                                    \
    return spotweld::zip_with([](const auto& x, const auto& y) { return spotweld::function(x, y); }, left, \
                              right);                                                                      \
  }
#define SPOTWELD_UNARY(function)                                                       \
  template <class T>                                                                   \
  auto function(const Tensor<T>& tensor) {                                             \
    return spotweld::map(tensor, [](const auto& x) { return spotweld::function(x); }); \
  }
// NOLINTEND(bugprone-macro-parentheses)

SPOTWELD_BINARY(operator+)
SPOTWELD_BINARY(operator-)
SPOTWELD_BINARY(operator*)
SPOTWELD_BINARY(operator/)
SPOTWELD_BINARY(operator%)
SPOTWELD_BINARY(operator&)
SPOTWELD_BINARY(operator|)
SPOTWELD_BINARY(operator^)
SPOTWELD_BINARY(operator<<)
SPOTWELD_BINARY(operator>>)
SPOTWELD_BINARY(operator==)
SPOTWELD_BINARY(operator!=)
SPOTWELD_BINARY(operator<)
SPOTWELD_BINARY(operator<=)
SPOTWELD_BINARY(operator>)
SPOTWELD_BINARY(operator>=)
SPOTWELD_BINARY(operator&&)
SPOTWELD_BINARY(operator||)
SPOTWELD_BINARY(min)
SPOTWELD_BINARY(max)
SPOTWELD_BINARY(pow)

SPOTWELD_UNARY(operator-)
SPOTWELD_UNARY(operator!)
SPOTWELD_UNARY(operator~)
SPOTWELD_UNARY(abs)
SPOTWELD_UNARY(floor)
SPOTWELD_UNARY(ceil)
SPOTWELD_UNARY(sqrt)
SPOTWELD_UNARY(exp)
SPOTWELD_UNARY(expm1)
SPOTWELD_UNARY(log)
SPOTWELD_UNARY(log1p)
SPOTWELD_UNARY(log2)
SPOTWELD_UNARY(log10)
SPOTWELD_UNARY(sin)
SPOTWELD_UNARY(cos)
SPOTWELD_UNARY(tan)
SPOTWELD_UNARY(asin)
SPOTWELD_UNARY(acos)
SPOTWELD_UNARY(atan)
SPOTWELD_UNARY(sinh)
SPOTWELD_UNARY(cosh)
SPOTWELD_UNARY(tanh)
SPOTWELD_UNARY(erf)

#undef SPOTWELD_BINARY
#undef SPOTWELD_UNARY

template <class To, class T>
auto cast(const Tensor<T>& tensor) {
  return spotweld::map(tensor, [](const auto& x) { return spotweld::cast<To>(x); });
}

template <class Condition, class OnTrue, class OnFalse>
auto if_else(const Tensor<Condition>& condition, const OnTrue& on_true, const OnFalse& on_false) {
  return spotweld::zip_with(
      [](const auto& c, const auto& x, const auto& y) { return spotweld::if_else(c, x, y); }, condition,
      on_true, on_false);
}

/// The elements along some axes combined, by a `Combiner` or a `CustomCombiner`. No elements give its
/// identity.
template <class T, class How>
Tensor<T> reduce(const Tensor<T>& tensor, const How& combiner, const Axis& axis, KeepAxes keep = {}) {
  return detail::reduced<T>(tensor.reduce(axis.axes, detail::trace_combiner<T>(combiner)), axis, keep);
}

// Each of these takes some axes, or with none gives one lazy value of all the elements.
#define SPOTWELD_REDUCTION(function, combiner)                                                \
  template <class T>                                                                          \
  Tensor<T> function(const Tensor<T>& tensor, const Axis& axis, KeepAxes keep = {}) {         \
    return spotweld::reduce(tensor, Combiner::combiner, axis, keep);                          \
  }                                                                                           \
  template <class T>                                                                          \
  Lazy<T> function(const Tensor<T>& tensor) {                                                 \
    return spotweld::function(Tensor<T>(tensor.transpose(tensor.memory_order())).elements()); \
  }
SPOTWELD_REDUCTION(sum, add)
SPOTWELD_REDUCTION(product, multiply)
SPOTWELD_REDUCTION(min, min)
SPOTWELD_REDUCTION(max, max)
#undef SPOTWELD_REDUCTION

/// In `double`.
template <ScalarType T>
Tensor<double> mean(const Tensor<T>& tensor, const Axis& axis, KeepAxes keep = {}) {
  return detail::reduced<double>(tensor.mean(axis.axes), axis, keep);
}

template <class T>
Tensor<std::int64_t> argmin(const Tensor<T>& tensor, const Axis& axis, KeepAxes keep = {}) {
  return detail::reduced<std::int64_t>(tensor.argmin(detail::only_axis("argmin", axis)), axis, keep);
}

template <class T>
Tensor<std::int64_t> argmax(const Tensor<T>& tensor, const Axis& axis, KeepAxes keep = {}) {
  return detail::reduced<std::int64_t>(tensor.argmax(detail::only_axis("argmax", axis)), axis, keep);
}

template <class T, class How = Combiner>
Tensor<T> scan(const Tensor<T>& tensor, const Axis& axis, const How& combiner = Combiner::add) {
  return Tensor<T>(tensor.along(detail::only_axis("scan", axis), [&](const AnyLazy& line) -> AnyLazy {
    return spotweld::scan(Array<T>(line), combiner);
  }));
}

template <class T>
Tensor<T> sort(const Tensor<T>& tensor, const Axis& axis, SortOrder order = SortOrder::ascending) {
  return Tensor<T>(tensor.along(detail::only_axis("sort", axis), [&](const AnyLazy& line) -> AnyLazy {
    return spotweld::sort(Array<T>(line), order);
  }));
}

/// With no `order`, the axes are reversed.
template <class T>
Tensor<T> transpose(const Tensor<T>& tensor, Axes order = {}) {
  if (order.empty()) {
    order.resize(tensor.rank());
    std::iota(order.rbegin(), order.rend(), 0);
  }
  return Tensor<T>(tensor.transpose(order));
}

template <class T>
Tensor<T> reshape(const Tensor<T>& tensor, const Extents& shape) {
  return Tensor<T>(tensor.reshape(shape));
}

template <class T>
Tensor<T> broadcast_to(const Tensor<T>& tensor, const Extents& shape) {
  return Tensor<T>(tensor.broadcast_to(shape));
}

template <class T>
Tensor<T> roll(const Tensor<T>& tensor, std::int64_t shift, const Axis& axis) {
  return Tensor<T>(tensor.roll(detail::only_axis("roll", axis), shift));
}

template <class T>
Tensor<T> concatenate(const std::vector<Tensor<T>>& parts, const Axis& axis = {0}) {
  return Tensor<T>(
      AnyTensor::concatenate({parts.begin(), parts.end()}, detail::only_axis("concatenate", axis)));
}

template <class T>
Tensor<T> stack(std::vector<Tensor<T>> parts, const Axis& axis = {0}) {
  for (Tensor<T>& part : parts) part = Tensor<T>(part.with_unit_axes(axis.axes));
  return spotweld::concatenate(parts, axis);
}

/// A copy of `tensor` after Python's `tensor[key] = values`.
template <class T, class Values>
Tensor<T> updated(const Tensor<T>& tensor, const Subscripts& key, const Values& values) {
  const auto converted = [&](const std::vector<AnyLazy>& one) {
    return spotweld::cast(tensor.element_type().non_null(), one[0]);
  };
  return Tensor<T>(tensor.updated(key, AnyTensor::map("assign", {detail::as_tensor(values)}, converted)));
}

template <class T>
Tensor<T> matmul(const Tensor<T>& left, const Tensor<T>& right) {
  return Tensor<T>(left.matmul(right));
}

template <class T>
TensorResult<T> evaluate(const Tensor<T>& tensor, const Context& context = default_context()) {
  TensorResult<T> result{tensor.shape(), context.evaluate(tensor.elements())};
  if (!result.shape.empty() && result.shape[0] == kUnknownExtent) {
    const std::int64_t width =
        std::reduce(result.shape.begin() + 1, result.shape.end(), std::int64_t{1}, std::multiplies());
    result.shape[0] = std::ssize(result.values) / std::max<std::int64_t>(width, 1);
  }
  return result;
}

}  // namespace spotweld
