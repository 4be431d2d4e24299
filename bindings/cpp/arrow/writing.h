#pragma once

// How a type of ours is handed out as an Arrow field.

#include "bindings/cpp/arrow/field.h"
#include "ir/value.h"

namespace spotweld::arrow {

struct Writing {
  /// `wanted`, if it is not null, is the field to give, and must be stored as `element` is. Otherwise offsets
  /// are as wide as those of `sample`, or with none, 64 bits.
  Writing(const Type& element, const Field* wanted, const ir::Chunk* sample, const std::string& name = "",
          const std::string& parent = "");

  Field field;
  std::string place;
  bool has_validity;
  bool is_dictionary;  ///< Such elements are handed out as lists of their entries.
  std::vector<Writing> children;
};

}  // namespace spotweld::arrow
