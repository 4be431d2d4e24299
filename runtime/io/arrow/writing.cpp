#include "runtime/io/arrow/writing.h"

#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

#include "ir/core/build.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/scalar/categories.h"
#include "ir/ops/sequence/sequences.h"
#include "runtime/io/arrow/encoder.h"

namespace spotweld::arrow {

Writing::Writing(const Type& element, Field wanted, const std::string& parent)
    : type(element), field(std::move(wanted)), place(place_in_result(field, parent)) {
  field.is_nullable |= type.is_nullable();
  std::vector<Type> types = field.layout == Layout::dictionary ? std::vector{type.non_null()}
                            : field.layout >= Layout::list     ? ir::child_types(type.non_null())
                                                               : std::vector<Type>();
  if (field.layout == Layout::dictionary && types[0].is(LogicalKind::category)) {
    const ir::Expr all = ir::variable("categories", Type::vector(types[0].category_values()));
    const ir::Expr encoded =
        ir::ops::map(all, [&](const ir::Expr& x) { return encode(x, field.children[0], place); });
    categories =
        interpret(ir::Lambda{{all}, encoded}, std::array{ir::Value(ir::ops::categories_of(types[0]))})
            .vector()
            .chunks()[0];
    types[0] = encoded.type().element();
  }
  for (const Type& child : types) {
    Field& own = field.children[children.size()];
    own = children.emplace_back(child, own, place).field;
  }
}

void Writing::widen_for(const ir::Chunk& stored) {
  const ir::Chunk& chunk = type.is_nullable() ? stored.children[ir::kPayload] : stored;
  const bool has_large_form = field.kind == ScalarKind::i32 && chunk.form == ir::Form::vectors &&
                              field.format != "+m" && field.layout != Layout::dictionary;
  if (has_large_form && !std::in_range<std::int32_t>(chunk.offset(chunk.length) - chunk.offset(0))) {
    field.format.back() = static_cast<char>(std::toupper(field.format.back()));
    field.kind = ScalarKind::i64;
    field.width = size_of(field.kind);
  }
  for (std::size_t i = 0; field.layout != Layout::dictionary && i < children.size(); ++i) {
    children[i].widen_for(chunk.children[i]);
    field.children[i] = children[i].field;
  }
}

}  // namespace spotweld::arrow
