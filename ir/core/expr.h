#pragma once

// The IR: typed, pure, immutable and shared. docs/language.md gives each node's meaning.

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include <spotweld/function.h>

#include "ir/core/failure.h"
#include "ir/core/operators.h"
#include "ir/core/type.h"

namespace spotweld::ir {

class Value;
struct ExprData;

/// A handle to a node. Every node is well typed, because `make` refuses any other.
class Expr {
 public:
  explicit Expr(std::shared_ptr<const ExprData> data) : data_(std::move(data)) {}

  [[nodiscard]] const ExprData& data() const { return *data_; }
  [[nodiscard]] const std::shared_ptr<const ExprData>& shared() const { return data_; }
  [[nodiscard]] const Type& type() const;
  /// Null unless the node is a `T`.
  template <class T>
  [[nodiscard]] const T* as() const;
  /// Whether both are the very same node. A variable is its node, whatever its name.
  [[nodiscard]] bool is(const Expr& other) const { return data_ == other.data_; }
  /// A field of a struct.
  Expr operator[](std::size_t index) const;

 private:
  std::shared_ptr<const ExprData> data_;
};

using Exprs = std::vector<Expr>;

/// Code that runs only when, and as often as, its node says. A branch is one with no parameters.
struct Lambda {
  Exprs parameters;
  Expr body;
};

struct Binding {
  Expr variable;
  Expr value;
};

// Each node lists its members in `fields()`. Traversal, rebuilding and equality all derive from that.

struct Literal {
  Scalar value;
  [[nodiscard]] auto fields() const { return std::tie(value); }
};

struct Variable {
  std::string name;  ///< Only a hint for the printer.
  Type type;
  [[nodiscard]] auto fields() const { return std::tie(name, type); }
};

/// Data in a lazy graph. It becomes a parameter when the graph becomes a program.
struct Input {
  std::shared_ptr<const Value> value;
  Type type;
  /// Unless it is 0, scalars of this group that are equal become one parameter. Extents use it, so that the
  /// passes can see which arrays have one shape.
  std::uint8_t group = 0;
  /// The name that it has in a user's table, if any. Only profiles show it, so it is no field.
  std::shared_ptr<const std::string> column;
  [[nodiscard]] auto fields() const { return std::tie(value, type, group); }
};

/// Evaluates the bindings in order, each in the scope of those before it, and then `body`.
struct Let {
  std::vector<Binding> bindings;
  Expr body;
  [[nodiscard]] auto fields() const { return std::tie(bindings, body); }
};

struct Unary {
  UnaryOp op;
  Expr operand;
  [[nodiscard]] auto fields() const { return std::tie(op, operand); }
};

struct Binary {
  BinaryOp op;
  Expr left;
  Expr right;
  [[nodiscard]] auto fields() const { return std::tie(op, left, right); }
};

struct Cast {
  ScalarKind kind;
  Expr operand;
  [[nodiscard]] auto fields() const { return std::tie(kind, operand); }
};

/// The same bits as another scalar type of the same size. Neither is bool.
struct Bitcast {
  ScalarKind kind;
  Expr operand;
  [[nodiscard]] auto fields() const { return std::tie(kind, operand); }
};

/// The same value as another type that is stored alike: it puts labels on, or takes them off. See `erased`.
struct As {
  Type type;
  Expr operand;
  [[nodiscard]] auto fields() const { return std::tie(type, operand); }
};

/// The u64 by which dictionaries place a key.
struct Hash {
  Expr key;
  [[nodiscard]] auto fields() const { return std::tie(key); }
};

enum class ByteOp : std::uint8_t {
  first_word,  ///< The first 8 bytes as a u64, low ones first, with zeros past the end.
  same,        ///< Whether both have the same bytes.
  compare,     ///< An i32 of -1, 0 or 1, with the bytes unsigned and a prefix first.
  find,        ///< The first position at which the second stands in the first, or -1.
};

/// Work on vectors of bytes that a machine does a word or more at a time. It cannot fail.
struct Bytewise {
  ByteOp op;
  Exprs operands;
  [[nodiscard]] auto fields() const { return std::tie(op, operands); }
};

/// Calls a function of the host's. It has no address until its program is linked.
struct Extern {
  std::string name;
  Type type;
  Exprs arguments;
  Function::Address address = nullptr;
  [[nodiscard]] auto fields() const { return std::tie(name, type, arguments, address); }
};

/// Also stands for `&&` and `||`.
struct If {
  Expr condition;
  Lambda on_true;
  Lambda on_false;
  [[nodiscard]] auto fields() const { return std::tie(condition, on_true, on_false); }
};

/// Gives `value` if `condition` holds, and fails otherwise.
struct Check {
  Expr condition;
  Expr value;
  Failure failure;
  Exprs details;
  bool is_droppable = false;  ///< Whether a pass may drop it if its value is unused, as it may a division.
  [[nodiscard]] auto fields() const { return std::tie(condition, value, failure, details, is_droppable); }
};

/// Applies `step`, of type T -> {T, bool}, until it gives false.
struct Iterate {
  Expr initial;
  Lambda step;
  [[nodiscard]] auto fields() const { return std::tie(initial, step); }
};

struct MakeStruct {
  Exprs values;
  [[nodiscard]] auto fields() const { return std::tie(values); }
};

struct GetField {
  Expr structure;
  std::size_t index;
  [[nodiscard]] auto fields() const { return std::tie(structure, index); }
};

struct MakeVector {
  Exprs values;
  [[nodiscard]] auto fields() const { return std::tie(values); }
};

struct Length {
  Expr vector;
  [[nodiscard]] auto fields() const { return std::tie(vector); }
};

struct Lookup {
  Expr vector;
  Expr index;
  bool is_proved = false;  ///< Whether a pass has shown that the index, here, is in bounds.
  [[nodiscard]] auto fields() const { return std::tie(vector, index, is_proved); }
};

/// A view of up to `size` elements from `start`.
struct Slice {
  Expr vector;
  Expr start;
  Expr size;
  [[nodiscard]] auto fields() const { return std::tie(vector, start, size); }
};

/// A view of two or more vectors of one length as a vector of structs.
struct Zip {
  Exprs vectors;
  [[nodiscard]] auto fields() const { return std::tie(vectors); }
};

/// A view of `values` as a vector of vectors, of which the i-th lies between offsets i and i + 1.
struct Segments {
  Expr offsets;
  Expr values;
  [[nodiscard]] auto fields() const { return std::tie(offsets, values); }
};

/// The integers from `start` up to, or down to, but without, `end`. It stands only as an input of a `For`.
struct Range {
  Expr start;
  Expr end;
  Expr stride;
  [[nodiscard]] auto fields() const { return std::tie(start, end, stride); }
};

/// An array with axes: what `body` gives for each list of indices within the `extents`, as a vector in C
/// order. A negative extent counts as 0.
struct Tabulate {
  Exprs extents;
  Lambda body;
  [[nodiscard]] auto fields() const { return std::tie(extents, body); }
};

/// An element of `vector`, which is read as an array of those `extents` in C order.
struct Index {
  Expr vector;
  Exprs extents;
  Exprs indices;
  /// Whether the writer promises that each index is within its extent, and that the extents fill the vector.
  /// If that is false, compiled code may give any element, but reads no other memory.
  bool is_unchecked = false;
  [[nodiscard]] auto fields() const { return std::tie(vector, extents, indices, is_unchecked); }
};

/// The products of batches of matrices, in C order. Its sums may be grouped in any way, and may use FMA.
struct MatMul {
  Expr left;
  Expr right;
  Exprs extents;  ///< {batches, rows, inner, columns}
  Exprs strides;  ///< In elements, between the batches, the rows and the columns of `left`, and then of
                  ///< `right`.
  [[nodiscard]] auto fields() const { return std::tie(left, right, extents, strides); }
};

/// A stable sort. `compare` gives a positive i32 if its first argument belongs after its second.
struct Sort {
  Expr vector;
  Lambda compare;
  [[nodiscard]] auto fields() const { return std::tie(vector, compare); }
};

/// The position of `key` among a dictionary's entries, or -1.
struct Find {
  Expr dictionary;
  Expr key;
  [[nodiscard]] auto fields() const { return std::tie(dictionary, key); }
};

/// A view of a dictionary's entries, as first seen.
struct Entries {
  Expr dictionary;
  [[nodiscard]] auto fields() const { return std::tie(dictionary); }
};

/// A view of a dictionary with the same keys, and one of `values` for each in turn.
struct WithValues {
  Expr dictionary;
  Expr values;
  [[nodiscard]] auto fields() const { return std::tie(dictionary, values); }
};

/// A vecmerger's argument is its first vector, and a partitioner's its number of groups. No other has one.
struct NewBuilder {
  Type type;
  Exprs arguments;
  [[nodiscard]] auto fields() const { return std::tie(type, arguments); }
};

struct Merge {
  Expr builder;
  Expr value;
  [[nodiscard]] auto fields() const { return std::tie(builder, value); }
};

/// Threads `builder` through `body`, once for each position of the `inputs`, which have one length.
struct For {
  Exprs inputs;
  Expr builder;
  Lambda body;  ///< (builder, index, one element for each input) -> builder
  [[nodiscard]] auto fields() const { return std::tie(inputs, builder, body); }

  [[nodiscard]] const Expr& builder_parameter() const { return body.parameters[0]; }
  [[nodiscard]] const Expr& index() const { return body.parameters[1]; }
  [[nodiscard]] const Expr& element(std::size_t input) const { return body.parameters[2 + input]; }
};

/// What a builder has built. A struct of builders gives a struct.
struct Result {
  Expr builder;
  [[nodiscard]] auto fields() const { return std::tie(builder); }
};

using Node = std::variant<Literal, Variable, Input, Let, Unary, Binary, Cast, Bitcast, As, Hash, Extern, If,
                          Check, Iterate, MakeStruct, GetField, MakeVector, Length, Lookup, Slice, Zip,
                          Segments, Range, Sort, Find, Entries, WithValues, NewBuilder, Merge, For, Result,
                          Tabulate, Index, MatMul, Bytewise>;

/// What is true of a node or of anything under it.
struct Traits {
  bool may_fail = false;   ///< It may fail or never end, so it must not be speculated.
  bool has_check = false;  ///< It must not be dropped.
  bool has_loop = false;   ///< Its cost grows with its data, so it should not be repeated.
};

struct ExprData {
  Node node;
  Type type;
  Traits traits;
  std::uint32_t height = 0;                     ///< The longest path from it to a leaf.
  std::size_t shape_hash = 0;                   ///< Equal for nodes that differ only in their variables.
  std::uint64_t serial = 0;                     ///< From 1, and higher than that of any node made before it.
  mutable const ExprData* next_dead = nullptr;  ///< Used only to destroy long chains without recursion.
};

/// Throws a type error if the node's parts do not fit together.
Expr make(Node node);

/// What a node's own work adds to the traits of its children.
Traits own_traits(const Node& node);

inline const Type& Expr::type() const { return data_->type; }
inline const Traits& traits(const Expr& expr) { return expr.data().traits; }

template <class T>
const T* Expr::as() const {
  return std::get_if<T>(&data_->node);
}

/// Whether it costs nothing to repeat: a variable or a literal.
inline bool is_atom(const Expr& expr) {
  return expr.as<Variable>() != nullptr || expr.as<Literal>() != nullptr;
}

/// Hashes and compares by identity.
struct SameNode {
  std::size_t operator()(const Expr& expr) const { return std::hash<const void*>()(&expr.data()); }
  bool operator()(const Expr& left, const Expr& right) const { return left.is(right); }
};

template <class T>
using ExprMap = std::unordered_map<Expr, T, SameNode, SameNode>;
using ExprSet = std::unordered_set<Expr, SameNode, SameNode>;

}  // namespace spotweld::ir
