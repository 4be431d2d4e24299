#pragma once

// A lazy array with axes: a view of a vector. Slicing, transposing and broadcasting change only the view.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/build.h"

namespace spotweld::ir::dense {

using Shape = std::vector<std::int64_t>;
/// An extent that only evaluation tells. Only the first may be one.
inline constexpr std::int64_t kUnknown = -1;
inline constexpr std::size_t kMostAxes = 32;

/// `kUnknown` if an extent is.
std::int64_t size_of(std::span<const std::int64_t> shape);
/// In elements, for C order.
Shape strides_of(const Shape& shape);
/// As Python writes a tuple.
std::string to_string(const Shape& shape);
/// Throws unless each extent is known and 0 or more, and their product fits.
void expect_known(std::string_view operation, const Shape& shape);

/// The vector that a tensor views.
struct Base {
  enum class Kind : std::uint8_t {
    memory,     ///< It is stored, or will be.
    computed,   ///< It fuses only with a loop that reads all of it in order.
    tabulated,  ///< It is a `Tabulate`, which fuses with any reader.
  };

  Expr vector;
  Kind kind = Kind::memory;
  Shape shape;    ///< One extent, unless it is tabulated.
  Exprs extents;  ///< Those of its `Tabulate`.
  bool streams =
      false;  ///< Whether it comes from a store, and so is bounded in memory only if read in order.

  /// Whether reading an element computes nothing.
  [[nodiscard]] bool is_stored() const;
};

struct Axis {
  std::int64_t extent = 1;
  std::size_t source = 0;  ///< The axis of the base along which it moves.
  std::int64_t step = 0;
};

struct Tensor {
  Base base;  ///< With no axes, its `vector` is the single value.
  std::vector<Axis> axes;
  Shape starts;              ///< Of the first element, on each axis of the base.
  std::optional<Expr> rows;  ///< The first extent, if that is not known.

  [[nodiscard]] std::size_t rank() const { return axes.size(); }
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] const Type& element() const;
  /// Within the base, as a vector.
  [[nodiscard]] Shape strides() const;
  [[nodiscard]] std::int64_t offset() const;
  /// Whether its elements lie side by side in the base, in C order.
  [[nodiscard]] bool is_contiguous() const;
  /// Whether they are also all of the base.
  [[nodiscard]] bool is_whole() const;
};

/// A vector's elements in C order, or with no axes a single value. The caller vouches for the length.
Tensor tensor_of(const Expr& elements, const Shape& shape);
/// The same for a vector that will be stored whatever reads it.
Tensor stored_tensor(const Expr& elements, const Shape& shape);
/// A view of a vector of `length`, with strides in elements. Throws if it reaches outside.
Tensor strided_tensor(const Expr& memory, std::int64_t length, std::int64_t offset, const Shape& shape,
                      const Shape& strides);
/// The same elements over a base that is stored, so that any strides describe a view of it.
Tensor in_memory(const Tensor& tensor);

/// The elements as a vector in C order, or with no axes the single value.
Expr flat(const Tensor& tensor);
/// The same, but a single value gives a vector of one.
Expr elements_of(const Tensor& tensor);

/// An extent as a parameter of the program, so that another compiles nothing. `place` is that of its axis.
Expr extent_input(std::int64_t extent, std::size_t place);

/// The element at `indices`, which must be within the extents.
Expr element_at(const Tensor& tensor, const Exprs& indices);

/// Where `generate` stands in the array that it makes.
struct Point {
  const Shape& shape;
  const Exprs& extents;  ///< Of the `Tabulate`, which has no axis of one element.
  const Exprs& loops;    ///< Its indices.
  Exprs indices;         ///< One for each axis of `shape`.

  /// The element here of a tensor that has this shape.
  [[nodiscard]] Expr of(const Tensor& tensor) const;
};

/// The array of what `element` gives at each point. `rows` is the first extent, if `shape` does not have it.
Tensor generate(const Shape& shape, const std::optional<Expr>& rows, bool streams,
                const std::function<Expr(const Point&)>& element);

}  // namespace spotweld::ir::dense
