#include "bindings/substrait/message.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>
#include <simdjson.h>

namespace spotweld::substrait {
namespace {

// The readers recurse, and so do the passes over what they build. A call within a call takes three messages.
constexpr int kMostDepth = 1000;

}  // namespace

void Encoded::fail(ErrorCode code, std::string_view message) const {
  throw Error(code, "substrait", fmt::format("at byte {}: {}", offset, message), offset);
}

void Encoded::refuse(std::string_view what) const {
  fail(ErrorCode::unsupported, fmt::format("{} is not supported", what));
}

void Encoded::place(const Error& error, std::string_view subject) const {
  if (subject.empty()) fail(error.code(), error.what());
  if (error.code() == ErrorCode::type_mismatch)
    fail(ErrorCode::unsupported,
         fmt::format("{} is not supported on these arguments: {}", subject, error.what()));
  fail(error.code(), fmt::format("in {}: {}", subject, error.what()));
}

Message::Message(const Encoded& encoded, std::string_view name, std::initializer_list<Tag> known,
                 std::initializer_list<std::pair<Tag, std::string_view>> lacking)
    : Encoded(encoded), name_(name) {
  if (depth > kMostDepth) refuse(fmt::format("nesting more than {} messages deep", kMostDepth));
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next()) {
      Field& field = fields_.emplace_back(Field{reader.tag(), static_cast<Wire>(reader.wire_type())});
      if (field.wire == Wire::delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else {
        field.bits = field.wire == Wire::varint    ? reader.get_uint64()
                     : field.wire == Wire::fixed64 ? reader.get_fixed64()
                                                   : reader.get_fixed32();
      }
    }
  } catch (const protozero::exception& error) {
    reject(fmt::format("the {} is not valid protobuf ({})", name, error.what()));
  }
  for (const Field& field : fields_) {
    if (std::ranges::count(known, field.tag) > 0) continue;
    const auto* const named = std::ranges::find(lacking, field.tag, &std::pair<Tag, std::string_view>::first);
    if (named != lacking.end()) refuse(named->second);
    refuse(fmt::format("the unknown field {} of {}", field.tag, name));
  }
}

bool Message::has(Tag tag) const { return std::ranges::count(fields_, tag, &Field::tag) > 0; }

Tag Message::choice(std::initializer_list<Tag> others) const {
  Tag found = 0;
  for (const Field& field : fields_) {
    if (std::ranges::count(others, field.tag) > 0) continue;
    if (found != 0) reject(fmt::format("the {} is of two kinds", name_));
    found = field.tag;
  }
  if (found == 0) reject(fmt::format("the {} is empty", name_));
  return found;
}

void Message::expect_wire(const Field& field, Wire wire) const {
  if (field.wire != wire) reject(fmt::format("field {} of {} has the wrong wire type", field.tag, name_));
}

// Protobuf would merge two messages in one field. No producer relies on that.
const Message::Field* Message::find(Tag tag, Wire wire) const {
  const Field* found = nullptr;
  for (const Field& field : fields_) {
    if (field.tag != tag) continue;
    expect_wire(field, wire);
    if (found != nullptr) reject(fmt::format("field {} of {} is given twice", tag, name_));
    found = &field;
  }
  return found;
}

Encoded Message::nested(const Field& field) const {
  expect_wire(field, Wire::delimited);
  return {field.bytes, offset + (field.bytes.data() - bytes.data()), depth + 1};
}

std::string_view Message::utf8(std::string_view text) const {
  if (!simdjson::validate_utf8(text.data(), text.size()))
    reject(fmt::format("a string in {} is not UTF-8", name_));
  return text;
}

std::int64_t Message::integer(Tag tag) const {
  const Field* field = find(tag, Wire::varint);
  return field == nullptr ? 0 : static_cast<std::int64_t>(field->bits);
}

float Message::float32(Tag tag) const {
  const Field* field = find(tag, Wire::fixed32);
  return field == nullptr ? 0 : std::bit_cast<float>(static_cast<std::uint32_t>(field->bits));
}

double Message::float64(Tag tag) const {
  const Field* field = find(tag, Wire::fixed64);
  return field == nullptr ? 0 : std::bit_cast<double>(field->bits);
}

std::string_view Message::binary(Tag tag) const {
  const Field* field = find(tag, Wire::delimited);
  return field == nullptr ? std::string_view() : field->bytes;
}

std::string_view Message::text(Tag tag) const { return utf8(binary(tag)); }

std::optional<Encoded> Message::optional(Tag tag) const {
  const Field* field = find(tag, Wire::delimited);
  return field == nullptr ? std::nullopt : std::optional(nested(*field));
}

Encoded Message::message(Tag tag) const {
  const std::optional<Encoded> found = optional(tag);
  if (!found) reject(fmt::format("the {} lacks its field {}", name_, tag));
  return *found;
}

std::vector<std::int32_t> Message::int32s(Tag tag) const {
  std::vector<std::int32_t> all;
  for (const Field& field : fields_) {
    if (field.tag != tag) continue;
    if (field.wire == Wire::varint) {
      all.push_back(static_cast<std::int32_t>(field.bits));
      continue;
    }
    expect_wire(field, Wire::delimited);
    const char* const end = field.bytes.data() + field.bytes.size();
    try {
      for (const char* next = field.bytes.data(); next != end;)
        all.push_back(static_cast<std::int32_t>(protozero::decode_varint(&next, end)));
    } catch (const protozero::exception& error) {
      reject(fmt::format("field {} of {} is not valid protobuf ({})", tag, name_, error.what()));
    }
  }
  return all;
}

std::vector<std::string_view> Message::texts(Tag tag) const {
  std::vector<std::string_view> all;
  for (const Encoded& one : messages(tag)) all.push_back(utf8(one.bytes));
  return all;
}

std::vector<Encoded> Message::messages(Tag tag) const {
  std::vector<Encoded> all;
  for (const Field& field : fields_) {
    if (field.tag == tag) all.push_back(nested(field));
  }
  return all;
}

void Message::expect_no_enhancement(Tag tag) const {
  enum : Tag { kOptimization = 1, kEnhancement };
  enum : Tag { kTypeUrl = 1, kValue };
  if (!has(tag)) return;
  const Message extension(message(tag), "AdvancedExtension", {kOptimization, kEnhancement});
  if (!extension.has(kEnhancement)) return;
  const Message any(extension.message(kEnhancement), "Any", {kTypeUrl, kValue});
  any.refuse(fmt::format("the enhancement '{}' of {}", any.text(kTypeUrl), name_));
}

bool is_same_word(std::string_view left, std::string_view right) {
  const auto folded = [](char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  };
  return std::ranges::equal(left, right, {}, folded, folded);
}

}  // namespace spotweld::substrait
