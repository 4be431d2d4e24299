#pragma once

#include <functional>
#include <vector>

#include "ir/text/expander.h"

namespace spotweld::ir::text {

/// Reads the syntax of a type. What it cannot read itself, it asks its functions for.
struct TypeReader {
  Expander& expander;
  const std::vector<Syntax>& aliases;
  std::function<Type(const Term&)> hole;
  /// A builder's combiner, for values of a type.
  std::function<Combiner(const Term&, const Type&)> combiner;

  [[nodiscard]] Type read(const Term& term) const;
};

}  // namespace spotweld::ir::text
