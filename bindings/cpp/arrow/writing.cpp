#include "bindings/cpp/arrow/writing.h"

#include <algorithm>

#include <fmt/format.h>

#include <spotweld/error.h>

namespace spotweld::arrow {
namespace {

std::string natural_format(const Type& type, const ir::Chunk* sample) {
  const bool is_narrow = sample != nullptr && sample->column.kind == ScalarKind::i32;
  if (type.is_scalar()) return format_of(type.scalar());
  if (type.is_string()) return is_narrow ? "u" : "U";
  if (type.is_vector()) return is_narrow ? "+l" : "+L";
  return "+s";
}

bool can_give(const Field& field, const Type& type, const std::string& place) {
  if (field.layout == Layout::list) return type.is_vector();
  if (field.layout == Layout::structure)
    return ir::form_of(type) == ir::Form::structs && ir::child_types(type).size() == field.children.size();
  if (field.layout > Layout::list) {
    throw Error(ErrorCode::unsupported, place,
                fmt::format("Arrow's {} is read, but not written", describe(field)));
  }
  return type == leaf_type(field, place) || (type.is_string() && field.layout >= Layout::bytes);
}

// Fields are given in their order, so one under another's name would pass for it.
void check_names(const Field& field, const Type& type, const std::string& place) {
  if (!type.is_structure()) return;
  const std::vector<std::string>& names = type.field_names();
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string& wanted = field.children[i].name;
    if (wanted == names[i] || std::ranges::find(names, wanted) == names.end()) continue;
    ir::type_error(place, fmt::format("the fields of {} are wanted in another order", type.to_string()));
  }
}

}  // namespace

Writing::Writing(const Type& element, const Field* wanted, const ir::Chunk* sample, const std::string& name,
                 const std::string& parent)
    : has_validity(element.is_nullable()), is_dictionary(element.non_null().is_dictionary()) {
  const auto descend = [&](std::size_t child) {
    return sample == nullptr ? nullptr : &sample->children[child];
  };
  Type type = element.non_null();
  if (has_validity) sample = descend(ir::kPayload);
  if (is_dictionary) {
    type = Type::vector(Type::structure({type.key(), type.value()}, {"key", "value"}));
    sample = descend(ir::kEntries);
  }
  field = wanted != nullptr ? *wanted : field_of_format(natural_format(type, sample));
  if (wanted == nullptr) field.name = name;
  field.is_nullable |= has_validity;
  place = parent.empty() && field.name.empty() ? "result" : place_of(field, parent);
  if (wanted != nullptr && !can_give(field, type, place))
    ir::type_error(place,
                   fmt::format("{} cannot be given as Arrow's {}", element.to_string(), describe(field)));
  if (field.layout < Layout::list) return;
  if (wanted != nullptr) check_names(field, type, place);

  field.children.clear();
  for (const Type& child : ir::child_types(type)) {
    const std::size_t i = children.size();
    const bool has_name = type.is_structure() && !type.field_names().empty();
    children.emplace_back(child, wanted != nullptr ? &wanted->children[i] : nullptr, descend(i),
                          type.is_vector() ? "item"
                          : has_name       ? type.field_names()[i]
                                           : std::to_string(i),
                          place);
    field.children.push_back(children.back().field);
  }
}

}  // namespace spotweld::arrow
