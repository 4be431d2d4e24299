#pragma once

#include <optional>
#include <variant>

#include "compiler/kernel/lowering/item.h"

namespace spotweld::compiler::kernel {

/// A vector that a kernel writes. It is a handle to locals, so its copies all name the one vector.
class Buffer {
 public:
  /// An empty one that grows in the current arena.
  Buffer(Code& code, const Type& element);
  /// One over `memory`, a packed vector with i64 offsets. It starts empty and never grows, and since its
  /// neighbours may be another task's, it writes nothing past what it is given.
  Buffer(Code& code, const Type& element, const Item& memory);
  /// One that keeps nothing but its `lengths`.
  static Buffer counting(Code& code, const Type& element);

  /// Makes room for `count` more elements.
  void reserve(Code& code, Operand count) const;
  /// In lanes, the room must be reserved.
  void append(Code& code, Item element) const;
  /// In lanes, all of which are active but in the last group: each appends all these scalars before the next.
  void append_interleaved(Code& code, const Operands& values) const;
  void append_all(Code& code, const Item& vector) const;
  /// A scalar or a vector of an element. A function stands for a vector, and appends its elements to the
  /// buffer that it is given.
  using Leaf = std::variant<Item, std::function<void(const Buffer&)>>;
  /// Appends the element that has these, outside lanes. One must be a vector.
  void append(Code& code, const std::vector<Leaf>& leaves) const;

  /// Sets element `index`, which is flat, whatever the length.
  void store(Code& code, Operand index, const Operands& scalars) const;
  /// Combines `scalars` into the last so many scalars of element `index`.
  void combine(Code& code, Operand index, const ir::BuilderType& builder, const Operands& scalars) const;
  /// Stores the active lanes from `cursor` on, and advances that instead of the length.
  void place(Code& code, const Local& cursor, const Operands& scalars, bool is_exact) const;

  [[nodiscard]] Operand length(Code& code) const { return code.read(length_); }
  /// Whether it is over given memory, in which `seek` may then put the next element anywhere.
  [[nodiscard]] bool can_seek() const { return !arena_ && !only_counts_ && children_.empty(); }
  void seek(Code& code, Operand index) const { code.assign(length_, index); }
  /// Its length, and then in order the total lengths of the vectors inside its elements, at each depth.
  [[nodiscard]] std::vector<Local> lengths() const;
  /// What it holds now. The view lasts until the buffer next grows.
  [[nodiscard]] Item view(Code& code) const;
  void for_each_local(const std::function<void(Local&)>& visit);

 private:
  Buffer(Code& code, const Type& element, const std::optional<Storage>& memory);
  void append_with_strings(Code& code, const std::vector<Item*>& leaves) const;

  Type element_;
  std::optional<Operand> arena_;  ///< Absent if it never grows.
  bool only_counts_ = false;
  Local length_;
  Local capacity_;
  std::vector<Type> leaves_;      ///< The scalars and vectors in an element.
  std::vector<Local> addresses_;  ///< For each leaf, its scalars or its i64 offsets.
  std::vector<Buffer> children_;  ///< For each leaf that is a vector, its elements.
};

/// Uninitialised memory for `count` things of `size` bytes, from the current arena.
Operand allocate(Code& code, std::int64_t size, Operand count);

}  // namespace spotweld::compiler::kernel
