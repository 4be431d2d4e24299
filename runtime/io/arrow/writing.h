// How encoded elements are handed out as an Arrow field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/data/value.h"
#include "runtime/io/arrow/field.h"

namespace spotweld::arrow {

struct Writing {
  /// `element` is what `encode` gives for the field, which allows nulls afterwards wherever that does.
  Writing(const Type& element, Field wanted, const std::string& parent = "");

  /// Takes the large form of each list and string whose 32-bit offsets would not reach through `chunk`.
  void widen_for(const ir::Chunk& chunk);

  Type type;
  Field field;
  std::string place;
  std::vector<Writing> children;
  std::optional<ir::Chunk> categories;  ///< The dictionary of ordered ones, encoded.
};

}  // namespace spotweld::arrow
