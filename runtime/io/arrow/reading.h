#pragma once

// How arrays of a field are read in place as a type of ours.
//
// Most layouts are ours too. An element of any other is stored as a struct of its own columns and a `Window`,
// and a decoder, which is IR and fuses into whatever reads it, finds its value in a *table*: the dictionary,
// the list's values, or the addresses of the string buffers.

#include <optional>
#include <span>

#include "compiler/batch/batch_inputs.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

/// The size of one element of a string view array.
inline constexpr std::int64_t kViewBytes = 16;

/// The last fields of an encoded element, each the same for a whole array. The tables of a stream's arrays
/// lie end to end, as do their elements.
enum Window : std::uint8_t {
  kShift,       ///< What makes an element's position its address, or its place in a fixed list.
  kTableStart,  ///< Where the array's own part of the table lies.
  kTableLength,
  kWindowSize,
};

/// What stands for a dictionary's value that has no position among the categories.
enum Position : std::int8_t { kNullCategory = -1, kUnknownCategory = -2 };

struct Reading {
  Field field;
  Type type;
  std::string place;
  std::size_t position = 0;  ///< Among its parent's children.
  std::size_t number = 0;    ///< Among all that its `Reader` has.
  std::vector<Reading> children;
  std::optional<std::size_t> table;
  /// Whether a value must be checked or converted, once it has been found.
  bool converts = false;

  /// Whether it is a dictionary that is read as categories. Its table then has a `Position` for each value.
  [[nodiscard]] bool is_recoded() const { return field.layout == Layout::dictionary && children.empty(); }
  /// Whether it has no array to read, or none that can be read.
  [[nodiscard]] bool is_hollow() const {
    return field.layout <= Layout::null || type.is(LogicalKind::unsupported);
  }

  /// Whether elements are stored as their type says, and so need no decoder.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] Type stored_type() const;
};

/// The type of a field's elements. It is nullable where one of `arrays` has a null, or with no arrays, where
/// the schema says so. Only arrays tell the categories of an ordered dictionary.
Type natural_type(const Field& field,
                  std::optional<std::span<const ArrowArray* const>> arrays = std::nullopt);

/// The readings of some columns.
class Reader {
 public:
  /// Throws unless the field holds such elements. `position` is its place in a record batch.
  void add_column(const Field& field, const Type& element, std::size_t position = 0);

  [[nodiscard]] const std::vector<Reading>& columns() const { return columns_; }
  /// (position, stored element) -> element, for a column or any reading under one.
  [[nodiscard]] ir::Lambda decoder(const Reading& reading) const;
  [[nodiscard]] std::size_t reading_count() const { return reading_count_; }
  [[nodiscard]] const compiler::Encoding& encoding() const { return encoding_; }
  /// The table that is `ir::address_space`, if there is one.
  [[nodiscard]] std::optional<std::size_t> address_table() const { return address_table_; }

 private:
  Reading read_as(const Field& field, const Type& type, const std::string& parent, std::size_t position);
  std::size_t add_table(const Type& element);

  std::vector<Reading> columns_;
  std::size_t reading_count_ = 0;
  compiler::Encoding encoding_;
  std::optional<std::size_t> address_table_;
};

/// The position of the one child of a struct that has this name. Throws at `place` otherwise.
std::size_t child_named(const Field& structure, const std::string& name, const std::string& place);

}  // namespace spotweld::arrow
