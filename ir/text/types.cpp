#include "ir/text/types.h"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "ir/core/logical_type.h"
#include "ir/ops/scalar/categories.h"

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

/// The parameters of a logical type, such as the 15 and the 2 of decimal[15, 2].
class LogicalParameters {
 public:
  LogicalParameters(const TypeReader& reader, const Term& term, std::string_view form)
      : reader_(reader), term_(term), form_(form) {}

  [[nodiscard]] bool sees(Syntax::Form form) const {
    return next_ < term_.size() && term_[next_]->form == form;
  }
  [[nodiscard]] bool has_more() const { return next_ < term_.size(); }

  int number() {
    const Scalar number = take(Syntax::Form::number).number;
    if (number.kind != ScalarKind::i32) refuse();
    return number.as<int>();
  }
  std::string text() { return take(Syntax::Form::string).text; }
  TimeUnit unit() {
    const std::optional<TimeUnit> unit = find_time_unit(take(Syntax::Form::name).text);
    if (!unit) refuse();
    return *unit;
  }
  Type type() { return reader_.read(term_[next_++]); }

  [[nodiscard]] Type last(Type type) const {
    if (has_more()) refuse();
    return type;
  }

 private:
  const Syntax& take(Syntax::Form form) {
    if (!sees(form)) refuse();
    return *term_[next_++].syntax;
  }
  [[noreturn]] void refuse() const {
    reader_.expander.fail(term_, fmt::format("expected {}{}", term_->text, form_));
  }

  const TypeReader& reader_;
  const Term& term_;
  std::string_view form_;
  std::size_t next_ = 0;
};

Type read_category(LogicalParameters& parameters) {
  const Type values =
      parameters.has_more() && !parameters.sees(Syntax::Form::string) ? parameters.type() : Type::string();
  std::vector<std::string> categories;
  while (parameters.has_more()) categories.push_back(parameters.text());
  return ops::category_type(std::move(categories), values);
}

Type read_logical(const TypeReader& reader, const Term& term, LogicalKind kind) {
  constexpr auto kForms =
      std::to_array<std::string_view>({"", "", "[precision, scale]", "", "[unit], in s, ms, us or ns",
                                       "[unit] or timestamp[unit, \"zone\"], in D, h, m, s, ms, us or ns",
                                       "[unit], in D, h, m, s, ms, us or ns", "[unit], in us or ns",
                                       "[\"low\", \"high\"]", "", "[\"cause\"]"});
  LogicalParameters given(reader, term, kForms.at(static_cast<std::size_t>(kind)));
  // clang-format off
  switch (kind) {
    case LogicalKind::i128: return given.last(Type::i128());
    case LogicalKind::f16: return given.last(Type::f16());
    case LogicalKind::date: return given.last(Type::date());
    case LogicalKind::uuid: return given.last(Type::uuid());
    case LogicalKind::time: return given.last(Type::time(given.unit()));
    case LogicalKind::duration: return given.last(Type::duration(given.unit()));
    case LogicalKind::interval: return given.last(Type::interval(given.unit()));
    case LogicalKind::unsupported: return given.last(Type::unsupported(given.text()));
    case LogicalKind::category: return read_category(given);
    case LogicalKind::decimal: case LogicalKind::timestamp: break;
  }
  // clang-format on
  if (kind == LogicalKind::decimal) {
    const int precision = given.number();
    return given.last(Type::decimal(precision, given.number()));
  }
  const TimeUnit unit = given.unit();
  return given.last(Type::timestamp(unit, given.has_more() ? given.text() : ""));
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
  if (term->form == Form::origin) return reader.read(term[0]).with_origin(term->text);
  if (const auto kind = find_logical_kind(term->text);
      kind && (term->form == Form::name || term->form == Form::instance))
    return read_logical(reader, term, *kind);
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
