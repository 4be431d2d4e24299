#include "ir/text/types.h"

#include <string>
#include <utility>

#include <fmt/format.h>

namespace spotweld::ir::text {
namespace {

void expect_parts(const TypeReader& reader, const Term& term, std::size_t count, std::string_view form) {
  if (term.size() != count) reader.expander.fail(term, fmt::format("expected {}[{}]", term->text, form));
}

Type read_builder(const TypeReader& reader, const Term& term, BuilderKind kind) {
  const std::size_t value = has_key_type(kind) ? 1 : 0;
  expect_parts(reader, term, value + (combines(kind) ? 2 : 1),
               std::string(has_key_type(kind) ? "K, V" : "T") + (combines(kind) ? ", combiner" : ""));
  BuilderType builder{kind};
  if (has_key_type(kind)) builder.key = reader.read(term[0]);
  builder.value = reader.read(term[value]);
  if (combines(kind)) builder.combiner = reader.combiner(term[value + 1], builder.value);
  return builder_type(std::move(builder));
}

std::optional<Type> read_instance(const TypeReader& reader, const Term& term) {
  if (const auto kind = find_builder_kind(term->text)) return read_builder(reader, term, *kind);
  if (term->text == "dict") {
    expect_parts(reader, term, 2, "K, V");
    const Type key = reader.read(term[0]);
    return Type::dictionary(key, reader.read(term[1]));
  }
  if (term->text != "vec" && term->text != "simd") return std::nullopt;
  expect_parts(reader, term, 1, "T");
  const Type element = reader.read(term[0]);
  if (term->text == "vec") return Type::vector(element);
  if (!element.is_scalar()) reader.expander.fail(term[0], "a lane is a scalar, not " + element.to_string());
  return Type::simd(element.scalar());
}

std::optional<Type> read_form(const TypeReader& reader, const Term& term) {
  using Form = Syntax::Form;
  if (term->form == Form::hole) return reader.hole(term);
  if (term->form == Form::nullable) return Type::nullable(reader.read(term[0]));
  if (term->form == Form::alias)
    return reader.read(reader.expander.at_top(reader.aliases[term->number.bits]));
  if (term->form == Form::instance) return read_instance(reader, term);
  if (term->form == Form::structure) {
    std::vector<Type> fields;
    for (std::size_t i = 0; i < term.size(); ++i) fields.push_back(reader.read(term[i]));
    return Type::structure(std::move(fields), texts_of(term->names));
  }
  if (term->text == "str") return Type::string();
  return find_scalar_kind(term->text);
}

}  // namespace

Type TypeReader::read(const Term& term) const {
  const Expander::Step step(expander, term);
  const auto type = expander.located(term, [&] { return read_form(*this, term); });
  if (!type) expander.fail(term, "expected a type, but found '" + term->text + "'");
  return *type;
}

}  // namespace spotweld::ir::text
