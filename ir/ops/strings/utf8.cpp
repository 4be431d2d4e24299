#include "ir/ops/strings/utf8.h"

#include <string>

#include "ir/ops/sequence/sequences.h"

namespace spotweld::ir::ops {
namespace {

// Beyond either end lies a zero, which neither leads nor continues.
Expr byte_at(const Expr& bytes, const Expr& position) {
  return if_else(is_within(position, length(bytes)), lookup(bytes, position), constant(ScalarKind::u8, 0));
}

Expr continues(const Expr& byte) { return (byte & 0xC0) == 0x80; }

// For a continuation byte. If the lead that claims it is itself invalid, that is the earlier fault.
Expr is_claimed(const Expr& bytes, const Expr& i) {
  return (byte_at(bytes, i - 1) >= 0xC0) | (byte_at(bytes, i - 2) >= 0xE0) | (byte_at(bytes, i - 3) >= 0xF0);
}

// The well-formed sequences of the Unicode standard's table 3-7.
Expr leads_character(const Expr& bytes, const Expr& i, const Expr& lead) {
  return let("second", byte_at(bytes, i + 1), [&](const Expr& second) {
    const Expr is_shortest =
        (lead >= 0xC2) & ((lead != 0xE0) | (second >= 0xA0)) & ((lead != 0xF0) | (second >= 0x90));
    const Expr is_no_surrogate = (lead != 0xED) | (second < 0xA0);
    const Expr is_in_range = (lead <= 0xF4) & ((lead != 0xF4) | (second < 0x90));
    const Expr is_complete = continues(second) & ((lead < 0xE0) | continues(byte_at(bytes, i + 2))) &
                             ((lead < 0xF0) | continues(byte_at(bytes, i + 3)));
    return is_shortest & is_no_surrogate & is_in_range & is_complete;
  });
}

}  // namespace

void expect_bytes(std::string_view operation, const Type& type) {
  if (type != Type::vector(ScalarKind::u8) && type != Type::vector(ScalarKind::i8))
    type_error(operation, "the input is " + type.to_string() + ", but must be vec[i8] or vec[u8]");
}

Expr unsigned_bytes(const Expr& bytes) {
  if (bytes.type().element() == ScalarKind::u8) return bytes;
  return map(bytes, [](const Expr& byte) { return cast(ScalarKind::u8, byte); });
}

Expr starts_character(const Expr& byte) { return (byte & 0xC0) != 0x80; }

// Each byte is judged by its neighbours alone, so the loop is parallel.
Expr validate_utf8(std::string_view operation, const Expr& bytes, const Expr& offset) {
  Names names;
  const Expr all = names("bytes", bytes);
  const auto step = [&](const Expr& b, const Expr& i, const Expr& byte) {
    const Expr fits =
        logical_or(byte < 0x80, if_else(continues(byte), is_claimed(all, i), leads_character(all, i, byte)));
    return if_else(fits, b, merge(b, i));
  };
  const Expr is_ascii = reduce(all, BinaryOp::max) < 0x80;
  const Expr first_fault = result(for_each(all, merger(ScalarKind::i64, BinaryOp::min), step));
  const Expr fault = names("fault", if_else(is_ascii, length(all), first_fault));
  const Failure invalid{ErrorCode::invalid_value, std::string(operation), "invalid UTF-8 at byte {0}"};
  return names.in(as(Type::string(), check(fault >= length(all), all, invalid, {offset + fault})));
}

}  // namespace spotweld::ir::ops
