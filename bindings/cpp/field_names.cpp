#include "bindings/cpp/field_names.h"

#include <algorithm>

#include <fmt/format.h>

#include "bindings/cpp/access.h"

namespace spotweld::detail {

std::size_t field_named(const Type& structure, std::string_view name) {
  const std::vector<std::string>& names = structure.field_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    ir::type_error("field", fmt::format("{} has no field named '{}'", structure.to_string(), name));
  return found - names.begin();
}

bool is_same_but_for_names(const Type& left, const Type& right) {
  if (left.kind() != right.kind()) return false;
  if (left.is_vector()) return is_same_but_for_names(left.element(), right.element());
  if (left.is_nullable()) return is_same_but_for_names(left.non_null(), right.non_null());
  if (left.is_dictionary())
    return is_same_but_for_names(left.key(), right.key()) &&
           is_same_but_for_names(left.value(), right.value());
  if (!left.is_structure()) return left == right;
  const bool do_names_agree =
      left.field_names().empty() || right.field_names().empty() || left.field_names() == right.field_names();
  return do_names_agree && std::ranges::equal(left.fields(), right.fields(), is_same_but_for_names);
}

Type relabelled(const Type& whole, const Type& item) {
  if (whole.is_vector()) return Type::vector(relabelled(whole.element(), item));
  if (whole.is_nullable()) return Type::nullable(relabelled(whole.non_null(), item));
  if (ir::erased(whole) == ir::erased(item)) return item;
  ir::type_error("from_storage", fmt::format("{} is stored as {}, not as {}", item.to_string(),
                                             ir::erased(item).to_string(), whole.to_string()));
}

Value with_names_of(const Type& type, const Value& value) {
  return is_same_but_for_names(type, value.type()) ? wrap(unwrap(value), type) : value;
}

}  // namespace spotweld::detail
