#include "ir/ops/casts/casts.h"

#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "ir/analysis/constants.h"
#include "ir/core/logical_type.h"
#include "ir/graph/bind.h"
#include "ir/interpreter/interpreter.h"
#include "ir/ops/basic/arguments.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/basic/operation.h"
#include "ir/ops/casts/number_text.h"
#include "ir/ops/casts/time_text.h"
#include "ir/ops/scalar/checked.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/strings/bytes.h"
#include "ir/ops/strings/strings.h"

namespace spotweld::ir::ops {
namespace {
namespace casts {

const Type& values_of(const Type& type) {
  return type.non_null().is(LogicalKind::category) ? type.non_null().category_values() : type.non_null();
}

[[noreturn]] void refuse(const Type& from, const Type& to) {
  expect_supported(from);
  type_error("cast", fmt::format("{} does not convert to {}", from.to_string(), to.to_string()));
}

Expr uuid_to_text(const Expr& uuid) {
  TextWriter writer;
  const Expr words = as_stored(uuid);
  const Expr alphabet = bytes_input("0123456789abcdef");
  for (int i = 0; i < 32; ++i) {
    if (i >= 8 && i <= 20 && i % 4 == 0) writer.text("-");
    writer.byte(lookup(alphabet, cast(ScalarKind::i64, (words[i / 16] >> (60 - i % 16 * 4)) & 15)));
  }
  return writer.finish();
}

Expr to_text(const Expr& value) {
  const Type& type = value.type();
  if (is_spelled_as_number(type)) return as_string(number_to_text(value));
  if (is_temporal(type)) return as_string(time_to_text(value));
  if (!type.is(LogicalKind::uuid)) refuse(type, Type::string());
  return as_string(uuid_to_text(value));
}

Parsed from_text(const Expr& bytes, const Type& type) {
  if (is_spelled_as_number(type)) return number_from_text(bytes, type);
  if (!has_calendar(type) && !type.is(LogicalKind::time)) refuse(Type::string(), type);
  return time_from_text(bytes, type);
}

// A constant is read now, so that no parser is compiled. One that is unsound fails only if it is evaluated.
std::optional<Expr> folded(const Expr& text, const Type& type) {
  const std::optional<std::string> known = constant_text(text);
  if (!known) return std::nullopt;
  const auto [value, is_sound] = from_text(bytes_input(*known), type);
  const auto [program, inputs] = bind_graph(tuple({value, is_sound}));
  const Value found = interpret(program, inputs);
  if (!found.fields()[1].scalar().as<bool>()) return std::nullopt;
  const Expr constant =
      held_value(text) != nullptr ? input(found.fields()[0], type) : literals(found.fields()[0], type);
  return text.type().is_nullable() ? to_nullable(constant) : constant;
}

Expr text_cast(const Expr& value, const Type& type, OnOverflow on_overflow) {
  if (type.is_string())
    return propagate_nulls({value}, [](const Exprs& one) { return as_tree(to_text(one[0])); });
  if (const std::optional<Expr> constant = folded(value, type)) return *constant;
  return with_bytes("cast", {value}, [&](const Exprs& bytes) {
    const auto [read, is_sound] = from_text(bytes[0], type);
    const Failure unsound{ErrorCode::invalid_value, "cast", "{text 0} is no value of " + type.to_string()};
    return as_tree(on_overflow == OnOverflow::null ? valid_when(read, is_sound)
                                                   : require_quoting(is_sound, read, unsound, bytes[0]));
  });
}

}  // namespace casts
}  // namespace

bool is_text_cast(const Type& from, const Type& to) {
  return casts::values_of(from).is_string() != casts::values_of(to).is_string() &&
         !to.non_null().is(LogicalKind::category);
}

Expr cast_value(const Expr& value, const Type& type, OnOverflow on_overflow) {
  if (!is_text_cast(value.type(), type)) {
    return type.is_scalar() ? checked_cast(type.scalar(), value, on_overflow)
                            : convert(value, type, Rounding::allowed, on_overflow);
  }
  const Expr result =
      casts::text_cast(convert(value, casts::values_of(value.type())), type.non_null(), on_overflow);
  return on_overflow == OnOverflow::null ? to_nullable(result) : result;
}

void declare_casts(Operations& operations) {
  operations.add_tree(
      "str(x)",
      "A value as text, or the string with the bytes of a `vec[i8]` or `vec[u8]`, which must be UTF-8",
      [](const Call& a) {
        const bool has_bytes = a[0].type().non_null().is_vector();
        return has_bytes ? string_from_bytes(a[0]) : cast_value(a[0], Type::string());
      });
  const auto add = [&](std::string_view prefix, std::string_view otherwise, OnOverflow on_overflow) {
    operations.add_tree(
        fmt::format("{}cast[T](x)", prefix),
        fmt::format("`x` as a number, a logical type or text, or {} if it is none", otherwise),
        [=](const Call& a) {
          if (!is_single(*a.type) && !a.type->is_string())
            type_error("checked cast", "gives a scalar, not " + a.type->to_string());
          return cast_value(a[0], *a.type, on_overflow);
        });
  };
  add("checked", "an error", OnOverflow::fail);
  add("try", "null", OnOverflow::null);
}

}  // namespace spotweld::ir::ops
