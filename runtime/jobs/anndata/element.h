#pragma once

// An AnnData is a tree of elements, whose leaves are lazy. Its root is a mapping with "obs", "var", and
// whichever of the other parts it has.

#include <array>
#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/expr.h"

namespace spotweld::jobs::anndata {

using Extents = std::vector<std::int64_t>;

/// Places along an axis. Null stands for all of them in order.
using Positions = std::shared_ptr<const std::vector<std::int64_t>>;
/// The position of a row or a column that a sparse block lacks, and that is empty.
inline constexpr std::int64_t kAbsent = -1;

/// Some rows of an array or a sparse matrix. Selections wait in `picks`, where they compose, so that a store
/// is only ever picked from directly.
struct Block {
  ir::Expr values;  ///< A vector in C order, or a matrix.
  Extents shape;    ///< Before the picks.

  bool is_stored = false;  ///< Whether `values` only views a store.
  std::array<Positions, 2> picks;

  [[nodiscard]] Extents picked_shape() const;
};

struct Member;

struct Element {
  enum class Kind : std::uint8_t {
    null,
    array,
    sparse,
    categorical,  ///< Its blocks hold codes, with -1 for null, and its one member the categories.
    table,        ///< Its first member is its index, and the others are its columns.
    records,      ///< An array with a member for each field.
    mapping,
    unreadable,  ///< It is an error wherever it is used.
  };

  Kind kind = Kind::null;
  Extents shape;
  std::vector<Block> blocks;  ///< End to end along the first axis. They have one type.
  std::vector<Member> members;
  bool is_ordered = false;  ///< Of a categorical.
  bool is_subset = false;   ///< Whether a selection may have left some of its categories unused.
  /// Of a mapping in an encoding that we do not know, and so can only copy: the text of its attributes.
  std::string attributes;
  std::exception_ptr failure;

  /// `values` is a vector in C order, or a matrix.
  static Element of(const ir::Expr& values, const Extents& shape);
  static Element categorical(Element codes, Element categories, bool is_ordered);
  static Element table(std::string index_name, Element index, std::vector<Member> columns);
  static Element mapping();
  static Element mapping(std::vector<Member> members);
  /// The error reads "`name`: `message`".
  static Element unreadable(const std::string& name, const std::string& message);

  /// Gives itself, or throws if it is unreadable.
  [[nodiscard]] const Element& readable() const;
  /// Its members, but for a table's index and a categorical's categories.
  [[nodiscard]] std::vector<Member> named() const;
  /// Null if there is none such among those.
  [[nodiscard]] const Element* find(std::string_view name) const;
  [[nodiscard]] Element* find(std::string_view name);
  /// The same, but throws in the name of `operation`.
  [[nodiscard]] const Element& at(std::string_view name, const std::string& operation) const;
  /// Adds a member, or replaces it.
  void set(const std::string& name, Element element);
  void remove(std::string_view name);

  /// A table's index, or a categorical's categories.
  [[nodiscard]] const Element& labels() const;
  /// Of the items in its blocks.
  [[nodiscard]] const Type& item_type() const;
  /// Such as "a sparse matrix of shape (3, 4)".
  [[nodiscard]] std::string description() const;
};

struct Member {
  std::string name;
  Element element;
};

/// Throws "this is a table of 3 rows, and not `wanted`".
[[noreturn]] void refuse_element(const Element& element, const std::string& wanted);

/// The values of all its blocks, at any depth.
ir::Exprs graphs_in(const Element& element);

/// What an axis of a part runs along.
enum class Along : std::uint8_t { nothing, cells, genes };

/// A member of the root that anndata knows.
struct Part {
  std::string_view name;
  std::array<Along, 2> axes;
  bool is_mapping;  ///< Whether it is its members that have those axes.
};

inline constexpr std::array<Part, 9> kParts = {{
    {"obs", {Along::cells, Along::nothing}, false},
    {"var", {Along::genes, Along::nothing}, false},
    {"X", {Along::cells, Along::genes}, false},
    {"layers", {Along::cells, Along::genes}, true},
    {"obsm", {Along::cells, Along::nothing}, true},
    {"varm", {Along::genes, Along::nothing}, true},
    {"obsp", {Along::cells, Along::cells}, true},
    {"varp", {Along::genes, Along::genes}, true},
    {"uns", {Along::nothing, Along::nothing}, true},
}};
/// A mapping of another "X", "var" and "varm", for the same cells.
inline constexpr const char* kRaw = "raw";
/// What anndata calls an index that has no name.
inline constexpr const char* kUnnamedIndex = "_index";

/// Null for any other name.
const Part* find_part(std::string_view name);

/// The numbers of cells and of genes.
std::array<std::int64_t, 2> shape_of(const Element& root);

/// Why `element` cannot lie along those axes of an AnnData of that shape. Empty if it can.
std::string misfit(const Element& element, std::array<Along, 2> axes, std::array<std::int64_t, 2> shape);

}  // namespace spotweld::jobs::anndata
