#include "runtime/io/arrow/reading.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/lowering/erase_labels.h"
#include "ir/core/build.h"
#include "ir/core/logical_type.h"
#include "ir/ops/scalar/conversion.h"
#include "runtime/io/arrow/categories.h"
#include "runtime/io/arrow/decoder.h"
#include "runtime/io/arrow/origin.h"
#include "runtime/io/arrow/validity.h"
#include "runtime/io/arrow/words.h"

namespace spotweld::arrow {
namespace {

using enum ScalarKind;
using Arrays = std::optional<std::span<const ArrowArray* const>>;

// A child that is missing is left for the binder to report.
const ArrowArray* child_of(const Field& field, const ArrowArray* array, std::int64_t child) {
  if (array == nullptr) return nullptr;
  if (field.layout == Layout::dictionary) return array->dictionary;
  return child < array->n_children && array->children != nullptr ? array->children[child] : nullptr;
}

Type natural_type(const Field& field, const Arrays& arrays, const std::string& parent) {
  const std::string place = place_of(field, parent);
  if (field.layout == Layout::unsupported) return leaf_type(field, place);
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const Field& child : field.children) {
    std::vector<const ArrowArray*> children;
    for (const ArrowArray* array : arrays.value_or(std::span<const ArrowArray* const>()))
      children.push_back(child_of(field, array, std::ssize(types)));
    types.push_back(natural_type(child, arrays ? Arrays(children) : std::nullopt, place));
    names.push_back(child.name);
  }
  if (const std::set distinct(names.begin(), names.end());
      distinct.size() < names.size() || distinct.contains(""))
    names.clear();
  Type type = field.layout == Layout::structure    ? Type::structure(types, std::move(names))
              : field.layout == Layout::dictionary ? types[0].non_null()
              : field.layout >= Layout::list       ? Type::vector(types[0])
                                                   : leaf_type(field, place);
  const bool has_categories = field.is_ordered() && arrays && (type.is_string() || ir::is_single(type)) &&
                              !type.is(LogicalKind::category);
  if (has_categories && !type.is(LogicalKind::unsupported))
    type = category_type(field, *arrays, type.with_origin({}), place);
  if (type.is(LogicalKind::unsupported)) return type;
  type = with_origin_in(type, field);
  if (field.layout == Layout::null || (field.layout == Layout::dictionary && types[0].is_nullable()))
    return Type::nullable(type);
  const auto has_any = [](const ArrowArray* array) {
    return array != nullptr && has_nulls(*array, 0, array->length);
  };
  return (arrays ? std::ranges::any_of(*arrays, has_any) : field.is_nullable) ? Type::nullable(type) : type;
}

bool can_hold(const Field& field, const Type& type, const std::string& place) {
  if (field.layout == Layout::dictionary) return true;
  if (field.layout == Layout::structure)
    return type.is_structure() &&
           (!type.field_names().empty() || type.fields().size() == field.children.size());
  if (field.layout >= Layout::list) return type.is_vector();
  const Type own = leaf_type(field, place);
  ir::expect_supported(own);
  if (type == own || (field.is_text && type == Type::vector(u8))) return true;
  // An integer that is asked of a decimal was most likely meant to be what stores it.
  const bool drops_fraction =
      own.is(LogicalKind::decimal) && own.logical().scale > 0 && type.is_scalar() && !is_float(type.scalar());
  return !drops_fraction && ir::ops::common_logical_type(own, type);
}

std::string hint_for(const Field& field, const std::string& place) {
  if (field.layout == Layout::null) return "\n  hint: a ? after a type, as in i64?, allows nulls";
  if (field.layout != Layout::fixed || !leaf_type(field, place).is_logical()) return "";
  return fmt::format("\n  hint: read it as {}; storage then gives the stored integers",
                     leaf_type(field, place).to_string());
}

}  // namespace

bool Reading::is_plain() const {
  return !table && !converts && std::ranges::all_of(children, &Reading::is_plain);
}

Type Reading::stored_type() const {
  if (is_plain()) return ir::erased(type);
  if (is_hollow()) return Type::structure({});
  std::vector<Type> fields;
  if (field.layout == Layout::structure) {
    for (const Reading& child : children) fields.push_back(child.stored_type());
  } else {
    if (field.layout == Layout::byte_views) fields = {i32, i32, i32};
    if (field.layout == Layout::list || field.layout == Layout::list_view) fields = {field.kind, field.kind};
    if (field.layout == Layout::dictionary) fields = {field.kind};
    fields.insert(fields.end(), kWindowSize, i64);
  }
  const bool is_leaf = !table && field.layout != Layout::structure;
  const Type payload = !is_leaf                        ? Type::structure(std::move(fields))
                       : field.layout <= Layout::fixed ? words_type(field)
                                                       : Type::vector(u8);
  return type.is_nullable() ? Type::structure({payload, boolean}) : payload;
}

Type natural_type(const Field& field, Arrays arrays) { return natural_type(field, arrays, ""); }

std::size_t child_named(const Field& structure, const std::string& name, const std::string& place) {
  const std::vector<Field>& children = structure.children;
  const auto count = std::ranges::count(children, name, &Field::name);
  if (count == 1) return std::ranges::find(children, name, &Field::name) - children.begin();
  std::vector<std::string> names;
  for (const Field& child : children) names.push_back("'" + child.name + "'");
  ir::type_error(
      place, fmt::format("{} is named '{}' among [{}]", count == 0 ? "nothing" : "more than one field", name,
                         fmt::join(names, ", ")));
}

void Reader::add_column(const Field& field, const Type& element, std::size_t position) {
  const Reading& column = columns_.emplace_back(read_as(field, element, "", position));
  encoding_.decoders.push_back(decoder(column));
}

ir::Lambda Reader::decoder(const Reading& reading) const {
  const ir::Exprs parameters = {ir::variable("position", i64), ir::variable("stored", reading.stored_type())};
  return compiler::erase_labels({parameters, decode(*this, reading, parameters[0], parameters[1])},
                                compiler::Machine::cpu);
}

Reading Reader::read_as(const Field& field, const Type& type, const std::string& parent,
                        std::size_t position) {
  Reading reading{field, type, place_of(field, parent), position, reading_count_++};
  const Type& payload = type.non_null();
  if (type.is(LogicalKind::unsupported)) return reading;
  if (field.layout == Layout::null ? !type.is_nullable() : !can_hold(field, payload, reading.place))
    ir::type_error(reading.place, fmt::format("Arrow's {} cannot be read as {}{}", describe(field),
                                              type.to_string(), hint_for(field, reading.place)));
  if (field.layout < Layout::list) {
    reading.converts = field.layout == Layout::null ||
                       (field.layout == Layout::fixed && !has_our_words(field)) ||
                       (payload != leaf_type(field, reading.place) && payload != Type::vector(u8));
  }

  std::vector<Reading>& children = reading.children;
  if (field.layout == Layout::structure) {
    for (const Type& wanted : payload.fields()) {
      const std::vector<std::string>& names = payload.field_names();
      const std::size_t child =
          names.empty() ? children.size() : child_named(field, names[children.size()], reading.place);
      children.push_back(read_as(field.children[child], wanted, reading.place, child));
    }
  } else if (field.layout == Layout::dictionary && payload.is(LogicalKind::category)) {
    Reader().add_column(field.children[0], payload.category_values());  // Which refuses other values.
    reading.table = add_table(i32);
  } else if (field.layout >= Layout::list) {
    children.push_back(read_as(
        field.children[0], field.layout == Layout::dictionary ? type : payload.element(), reading.place, 0));
    if (field.layout != Layout::list || !children[0].is_plain())
      reading.table = add_table(children[0].stored_type());
  } else if (field.layout == Layout::byte_views) {
    if (!address_table_) address_table_ = add_table(u8);
    reading.table = add_table(Type::structure({i64, i64}));
  }
  return reading;
}

std::size_t Reader::add_table(const Type& element) {
  encoding_.tables.push_back(ir::variable("table", Type::vector(element)));
  return encoding_.tables.size() - 1;
}

}  // namespace spotweld::arrow
