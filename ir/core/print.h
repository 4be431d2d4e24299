#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "ir/core/expr.h"

namespace spotweld::ir {

/// Writes IR text. One printer gives each variable a name of its own, and keeps it from call to call.
class Printer {
 public:
  /// Lines after the first are indented by `indent` levels.
  std::string print(const Expr& expr, int indent = 0);
  std::string print(const Lambda& lambda, int indent = 0);
  /// Names the elements of a loop over several inputs as the fields of one parameter, and prints its body.
  std::string print_body(const For& loop, int indent);
  std::string print_inputs(const For& loop, int indent);

 private:
  class NodePrinter;
  const std::string& name(const Expr& variable);
  std::string unique_name(const std::string& hint);

  ExprMap<std::string> names_;
  std::set<std::string> taken_;
  std::unordered_map<std::string, int> next_suffix_;
};

/// Text that parses back to the same program, and that is equal for equal programs. It has brackets and loops
/// where the source may have had none, so it may pass the limit on nesting.
std::string to_text(const Lambda& program);

std::string to_text(const Combiner& combiner);

/// A field's name as a type spells it: as it is if it could be a variable's, and otherwise as a string.
std::string field_name_to_text(const std::string& name);

/// A literal as IR text, with its suffix.
std::string to_text(Scalar value);

}  // namespace spotweld::ir
