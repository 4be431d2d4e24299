#include "tests/differential/sample.h"

#include <algorithm>

#include <fmt/format.h>

#include "ir/core/build.h"
#include "ir/core/print.h"
#include "ir/core/traverse.h"
#include "ir/data/elements.h"

namespace spotweld::testing {

using namespace ir;

namespace {

Expr vector_of(const Type& element, const Exprs& values) {
  return values.empty() ? result(appender(element)) : make(MakeVector{values});
}

bool is_plain(const Chunk& chunk) {
  if (chunk.form == Form::scalars) return chunk.column.is_packed();
  const bool is_wide = chunk.form == Form::vectors && chunk.column.kind != ScalarKind::i32;
  return !is_wide && std::ranges::all_of(chunk.children, is_plain);
}

std::string layout_of(const Value& value) {
  if (!value.is_vector()) return "";
  const std::vector<Chunk>& chunks = value.vector().chunks();
  if (chunks.size() == 1 && is_plain(chunks[0])) return "";
  std::string text;
  for (const Chunk& chunk : chunks) {
    text += fmt::format("{} {}{}", text.empty() ? ", in chunks of" : ",", chunk.length,
                        is_plain(chunk) ? "" : " (strided, or with i64 offsets)");
  }
  return text;
}

}  // namespace

std::size_t count_nodes(const Expr& expr) {
  std::size_t count = 0;
  for_each_node(expr, [&](const Expr&) { ++count; });
  return count;
}

Expr filler(const Type& type, int number) {
  if (type.is_scalar()) return constant(type, number);
  if (type.is_vector()) return vector_of(type.element(), Exprs(number, filler(type.element(), number)));
  if (type.is_dictionary()) {
    Expr keys = dictmerger(type.key(), ScalarKind::i32, BinaryOp::add);
    if (number > 0) keys = merge(keys, tuple({filler(type.key(), number), literal(0)}));
    return with_values(result(keys), filler(Type::vector(type.value()), std::min(number, 1)));
  }
  if (stored_type(type) != type) return as(type, filler(stored_type(type), number));
  Exprs fields;
  for (const Type& field : type.fields()) fields.push_back(filler(field, number));
  return tuple(fields);
}

Expr code_of(const Value& value, const Type& type) {
  if (type.is_scalar()) return literal(value.scalar());
  if (erased(type) != type) return as(type, code_of(value, erased(type)));
  Exprs parts;
  if (type.is_structure()) {
    for (const Type& field : type.fields()) parts.push_back(code_of(value.fields()[parts.size()], field));
    return tuple(parts);
  }
  for (const Value& element : elements_of(value.vector())) parts.push_back(code_of(element, type.element()));
  return vector_of(type.element(), parts);
}

std::string describe(const Sample& sample) {
  std::string text = to_text(sample.program) + '\n';
  for (std::size_t i = 0; i < sample.arguments.size(); ++i) {
    const Value& argument = sample.arguments[i];
    text += fmt::format("# argument {}{}\n{}\n", i + 1, layout_of(argument),
                        Printer().print(code_of(argument, sample.program.parameters[i].type())));
  }
  return text;
}

}  // namespace spotweld::testing
