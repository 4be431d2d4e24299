#pragma once

// Lazy arrays with axes, whose element type is known at run time. <spotweld/tensor.h> gives them C++ types
// and operators, and docs/arrays.md has the rules. Names and errors follow NumPy.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <spotweld/combiner.h>
#include <spotweld/slice.h>

namespace spotweld {

using Extents = std::vector<std::int64_t>;
/// An extent that only evaluation tells. Only the first may be one.
inline constexpr std::int64_t kUnknownExtent = -1;

/// An axis counts from the end if it is negative.
using Axes = std::vector<std::int64_t>;

/// What one part of a key takes: an index, a `Slice`, `new_axis` or `other_axes`.
struct Subscript {
  enum class Kind : std::uint8_t { slice, index, new_axis, other_axes };

  // NOLINTBEGIN(google-explicit-constructor)
  Subscript(std::int64_t index) : kind(Kind::index), slice{index, {}} {}
  Subscript(Slice part) : slice(part) {}
  constexpr Subscript(Kind which) : kind(which) {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind = Kind::slice;
  Slice slice;
};
inline constexpr Subscript new_axis = Subscript::Kind::new_axis;      // NOLINT(readability-identifier-naming)
inline constexpr Subscript other_axes = Subscript::Kind::other_axes;  // NOLINT(readability-identifier-naming)
using Subscripts = std::vector<Subscript>;

enum class Padding : std::uint8_t { edge, wrap, reflect, symmetric };

/// Immutable, and cheap to copy. Views compute nothing, and the rest fuses with what reads it.
class SPOTWELD_API AnyTensor {
 public:
  using Function = std::function<AnyLazy(const std::vector<AnyLazy>&)>;

  /// The elements of a vector in C order, whose length the shape must fill. With no axes, a single value.
  AnyTensor(const AnyLazy& elements, const Extents& shape);
  /// A view of a vector in memory, with its first element at `offset`. Strides count elements.
  AnyTensor(const Value& memory, std::int64_t offset, const Extents& shape, const Extents& strides);
  /// Each element's position in C order.
  static AnyTensor positions(const Extents& shape);

  [[nodiscard]] Extents shape() const;
  [[nodiscard]] std::size_t rank() const;
  [[nodiscard]] const Type& element_type() const;
  /// The elements as a vector in C order, or with no axes the single value.
  [[nodiscard]] AnyLazy flat() const;
  /// The axes from that of the longest stride to that of the shortest.
  [[nodiscard]] Axes memory_order() const;
  /// The axes in the order in which a computed array's elements are made. For any other array they are in C
  /// order.
  [[nodiscard]] Axes computed_order() const;
  /// In elements, within the array that this views.
  [[nodiscard]] Extents strides() const;

  [[nodiscard]] AnyTensor at(const Subscripts& key) const;
  /// Axis `i` of the result is `order[i]` of this.
  [[nodiscard]] AnyTensor transpose(const Axes& order) const;
  /// One extent may be -1.
  [[nodiscard]] AnyTensor reshape(const Extents& shape) const;
  [[nodiscard]] AnyTensor broadcast_to(const Extents& shape,
                                       std::string_view operation = "broadcast_to") const;
  [[nodiscard]] AnyTensor diagonal(std::int64_t offset, std::int64_t first, std::int64_t second) const;
  [[nodiscard]] AnyTensor sliding_windows(std::int64_t axis, std::int64_t size) const;
  /// With an extent of 1 at each of those places of the result.
  [[nodiscard]] AnyTensor with_unit_axes(const Axes& axes) const;

  /// Broadcasts the operands, and traces `function` on one element of each.
  static AnyTensor map(std::string_view operation, const std::vector<AnyTensor>& operands,
                       const Function& function);
  /// The same for a function that, like the operators, may also be given whole vectors of one length.
  static AnyTensor combine(std::string_view operation, const std::vector<AnyTensor>& operands,
                           const Function& function);

  /// The result lacks the `axes`. A combiner's name is one that IR text knows, such as "+" or "mean".
  [[nodiscard]] AnyTensor reduce(const Axes& axes, std::string_view combiner) const;
  [[nodiscard]] AnyTensor reduce(const Axes& axes, const detail::AnyCombiner& combiner) const;
  /// Of numbers, in `double`.
  [[nodiscard]] AnyTensor mean(const Axes& axes) const;
  /// The index on `axis` of the first NaN, or else of the first extreme. It is -1 where there is no value.
  [[nodiscard]] AnyTensor argmin(std::int64_t axis) const;
  [[nodiscard]] AnyTensor argmax(std::int64_t axis) const;
  /// Each line of elements along `axis`, replaced by the vector of that length that `function` makes of it.
  [[nodiscard]] AnyTensor along(std::int64_t axis,
                                const std::function<AnyLazy(const AnyLazy&)>& function) const;

  /// A copy with `values`, which have its element type, broadcast over what `key` takes.
  [[nodiscard]] AnyTensor updated(const Subscripts& key, const AnyTensor& values) const;
  static AnyTensor concatenate(const std::vector<AnyTensor>& parts, std::int64_t axis);
  [[nodiscard]] AnyTensor roll(std::int64_t axis, std::int64_t shift) const;
  [[nodiscard]] AnyTensor pad(std::int64_t axis, std::int64_t before, std::int64_t after, Padding mode) const;
  /// Indexes each of the `axes`, which rise, by an array of integers. The arrays are broadcast together, and
  /// their axes go to the result from `place` on.
  [[nodiscard]] AnyTensor take(const Axes& axes, const std::vector<AnyTensor>& indices,
                               std::size_t place) const;
  /// A copy with each of `values` at the int64 position in C order that stands beside it. The last one
  /// counts.
  [[nodiscard]] AnyTensor put(const AnyTensor& positions, const AnyTensor& values) const;

  /// Both have one element type.
  [[nodiscard]] AnyTensor matmul(const AnyTensor& right) const;

  /// Whether NumPy reshapes an array with those strides in place.
  static bool reshapes_in_place(const Extents& from, const Extents& strides, const Extents& to);

 protected:
  /// As the first constructor, but this checks the length, now or at evaluation.
  static AnyTensor filled_by(const AnyLazy& elements, const Extents& shape);

 private:
  struct Data;
  explicit AnyTensor(Data data);

  std::shared_ptr<const Data> data_;
};

}  // namespace spotweld
