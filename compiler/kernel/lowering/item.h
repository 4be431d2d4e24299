#pragma once

// An IR value as a kernel holds it: in registers, with vectors as views of columns.

#include <functional>
#include <memory>

#include "compiler/kernel/ir/code.h"
#include "ir/data/value.h"

namespace spotweld::compiler::kernel {

class Sink;

/// Where a vector's elements are. It mirrors `ir::Chunk`.
struct Storage {
  ir::Form form = ir::Form::structs;
  ScalarKind kind = ScalarKind::i64;  ///< Of the scalars.
  Operand address;                    ///< Of the scalars or the offsets.
  Operand stride;
  Operand has_wide_offsets = boolean(false);
  std::vector<Storage> children;

  static Storage packed(ScalarKind kind, Operand address);
  /// Vectors between packed i64 offsets.
  static Storage nested(Operand offsets, Storage elements);
};

struct Item {
  enum class Kind : std::uint8_t { scalar, structure, vector, builder };

  Kind kind = Kind::structure;
  Operand operand;  ///< The scalar, or the vector's length.
  Storage storage;
  std::vector<Item> fields;    ///< A dictionary has those of its stored struct.
  std::shared_ptr<Sink> sink;  ///< Null for a builder that the kernel was not given.

  static Item scalar(Operand value) { return {Kind::scalar, value}; }
  static Item structure(std::vector<Item> fields) { return {Kind::structure, {}, {}, std::move(fields)}; }
  static Item vector(Operand length, Storage storage) { return {Kind::vector, length, std::move(storage)}; }
  static Item builder(std::shared_ptr<Sink> sink) { return {Kind::builder, {}, {}, {}, std::move(sink)}; }

  [[nodiscard]] Operand length() const { return operand; }
};

/// What is left of `item` once its structs are taken apart, in order.
std::vector<Item*> leaves(Item& item);
/// The scalars of a flat item.
Operands scalars(const Item& item);
/// A struct of `type`'s shape, with what `make` gives for each leaf. Dictionaries are taken apart too.
Item shaped(const Type& type, const std::function<Item(const Type&)>& make);
Item flat_item(const Type& type, const Operands& scalars);

/// Visits every operand, in the order of abi.h.
void for_each_operand(Item& item, const std::function<void(Operand&)>& visit);

/// The storage from element `start` on.
Storage advance(Code& code, Storage storage, Operand start);
/// Loads an element, whose index must be in bounds.
Item load_element(Code& code, const Storage& storage, Operand index);
/// Where one of the vectors in `storage` starts, as an i64.
Operand load_offset(Code& code, const Storage& storage, Operand index);
/// The columns of flat elements, in order.
std::vector<Storage> columns_of(const Storage& storage);
/// Whether some part of an element is the same at every index: an empty struct, or a column of one repeated
/// value.
bool may_ignore_index(const Storage& storage);
/// Stores a flat element in packed columns.
void store_element(Code& code, const Storage& storage, Operand index, const Operands& scalars);

/// Reads values, one after another, from the words at an address.
class ArgumentReader {
 public:
  ArgumentReader(Code& code, Layout layout)
      : code_(code), words_(code.parameter(kArguments)), layout_(std::move(layout)) {}
  Item read(const Type& type);
  /// On a GPU, the words of `kState` follow on from the arguments. They give packed memory to write to.
  void go_on_to_state() { words_ = code_.parameter(kState); }

 private:
  Operand next(ScalarKind kind) { return code_.load_word(kind, words_, word_++); }
  Storage read_storage(const Type& element);

  Code& code_;
  Operand words_;
  Layout layout_;
  std::size_t word_ = 0;
  std::size_t column_ = 0;
};

/// Writes `item` as the kernel's output, and gives the number of words.
std::size_t write_output(Code& code, Item item);

}  // namespace spotweld::compiler::kernel
