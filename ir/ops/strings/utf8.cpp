#include "ir/ops/strings/utf8.h"

#include <string>

#include "ir/ops/basic/arguments.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/strings/bytes.h"

namespace spotweld::ir::ops {
namespace {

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

Expr is_ascii(const Expr& bytes) { return reduce(bytes, BinaryOp::max) < 0x80; }

Expr character_width(const Expr& lead) {
  return one_if(lead >= 0xC0) + one_if(lead >= 0xE0) + one_if(lead >= 0xF0) + 1;
}

Expr decode_character(const Expr& bytes, const Expr& start) {
  const Expr lead = lookup(bytes, start);
  const Expr width = character_width(lead);
  Expr bits = cast(ScalarKind::i64, lead) & (integer(0x7F) >> width);
  for (int i = 1; i < 4; ++i) bits = bits << 6 | cast(ScalarKind::i64, byte_at(bytes, start + i) & 0x3F);
  return if_else(lead < 0x80, cast(ScalarKind::i64, lead), bits >> (integer(4) - width) * 6);
}

Expr encode_character(const Expr& builder, const Expr& code) {
  const Expr more = one_if(code >= 0x80) + one_if(code >= 0x800) + one_if(code >= 0x10000);
  const Expr lead = ((integer(0xF0E0C000) >> more * 8) & 0xFF) | code >> more * 6;
  return iterate(tuple({builder, lead, more * 6, code}), [](const Expr& state) {
    const Expr shift = state[2] - 6;
    const Expr next = ((state[3] >> shift) & 0x3F) | 0x80;
    return tuple(
        {tuple({merge(state[0], cast(ScalarKind::u8, state[1])), next, shift, state[3]}), shift >= 0});
  })[0];
}

// Each byte is judged by its neighbours alone, so the loop is parallel.
Expr validate_utf8(std::string_view operation, const Expr& bytes, const Expr& offset) {
  Names names;
  const Expr all = names("bytes", bytes);
  const auto step = [&](const Expr& b, const Expr& i, const Expr& byte) {
    const Expr fits =
        logical_or(byte < 0x80, if_else(continues(byte), is_claimed(all, i), leads_character(all, i, byte)));
    return if_else(fits, b, merge(b, i));
  };
  const Expr first_fault = result(for_each(all, merger(ScalarKind::i64, BinaryOp::min), step));
  const Expr fault = names("fault", if_else(is_ascii(all), length(all), first_fault));
  const Failure invalid{ErrorCode::invalid_value, std::string(operation), "invalid UTF-8 at byte {0}"};
  return names.in(as(Type::string(), check(fault >= length(all), all, invalid, {offset + fault})));
}

}  // namespace spotweld::ir::ops
