#include "tests/fuzz/arrow_input.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace spotweld::testing {
namespace {

enum class Buffers : std::uint8_t { none, bits, numbers, offsets, offsets_and_bytes, list_views, byte_views };

struct Format {
  const char* code;
  Buffers buffers = Buffers::none;
  int width = 0;
  int children = 0;
};

// clang-format off
constexpr auto kFormats = std::to_array<Format>({
    {"i", Buffers::numbers, 4}, {"C", Buffers::numbers, 1}, {"L", Buffers::numbers, 8}, {"g", Buffers::numbers, 8},
    {"d:9,2", Buffers::numbers, 16}, {"e", Buffers::numbers, 2}, {"b", Buffers::bits},
    {"u", Buffers::offsets_and_bytes, 4}, {"Z", Buffers::offsets_and_bytes, 8}, {"vu", Buffers::byte_views},
    {"+l", Buffers::offsets, 4, 1}, {"+L", Buffers::offsets, 8, 1}, {"+vl", Buffers::list_views, 4, 1},
    {"+vL", Buffers::list_views, 8, 1}, {"+w:2", Buffers::none, 0, 1}, {"+s", Buffers::none, 0, 2},
});
// clang-format on

constexpr int kHasValidity = 1;
constexpr int kHasDictionary = 2;
constexpr int kIsNamed = 4;
constexpr int kDeepest = 3;

}  // namespace

std::uint8_t ArrowInput::take() {
  if (rest_.empty()) return 0;
  const char first = rest_.front();
  rest_.remove_prefix(1);
  return first;
}

void ArrowInput::add_buffer(Field& field, std::int64_t size) {
  std::vector<std::uint8_t>& buffer = buffers_.emplace_back(std::max<std::int64_t>(size, 0));
  for (std::uint8_t& byte : buffer) byte = take();
  field.buffers.push_back(buffer.data());
}

std::int64_t ArrowInput::add_numbers(Field& field, std::int64_t count, int width) {
  constexpr int kSignBit = 128;
  std::vector<std::uint8_t>& buffer = buffers_.emplace_back(count * width);
  int number = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    number = (take() ^ kSignBit) - kSignBit;
    std::memset(&buffer[i * width], number < 0 ? -1 : 0, width);
    buffer[i * width] = number;
  }
  field.buffers.push_back(buffer.data());
  return number;
}

ArrowInput::Field& ArrowInput::add_field(int depth) {
  Field& field = fields_.emplace_back();
  const Format& format = kFormats[take() % kFormats.size()];
  const int flags = take();
  const std::int64_t offset = take() % 10;
  const std::int64_t length = take() % 20;
  const std::int64_t end = offset + length;
  add_buffer(field, (flags & kHasValidity) != 0 ? (end + 7) / 8 : 0);
  // clang-format off
  switch (format.buffers) {
    case Buffers::none: break;
    case Buffers::bits: add_buffer(field, (end + 7) / 8); break;
    case Buffers::numbers: add_numbers(field, end, format.width); break;
    case Buffers::offsets: add_numbers(field, end + 1, format.width); break;
    case Buffers::offsets_and_bytes: add_buffer(field, add_numbers(field, end + 1, format.width)); break;
    case Buffers::list_views: add_numbers(field, end, format.width); add_numbers(field, end, format.width); break;
    case Buffers::byte_views:
      add_numbers(field, 4 * end, sizeof(std::int32_t));
      add_buffer(field, add_numbers(field, 1, sizeof(std::int64_t)));
      std::swap(field.buffers[2], field.buffers[3]);
  }
  // clang-format on
  for (int i = 0; i < format.children && depth < kDeepest; ++i) {
    Field& child = add_field(depth + 1);
    field.child_schemas.push_back(&child.schema);
    field.child_arrays.push_back(&child.array);
  }
  Field* dictionary = (flags & kHasDictionary) != 0 && depth < kDeepest ? &add_field(depth + 1) : nullptr;
  field.schema = {.format = format.code,
                  .name = (flags & kIsNamed) != 0 ? format.code : "",
                  .flags = ARROW_FLAG_NULLABLE,
                  .n_children = std::ssize(field.child_schemas),
                  .children = field.child_schemas.data(),
                  .dictionary = dictionary != nullptr ? &dictionary->schema : nullptr,
                  .release = [](ArrowSchema* schema) { schema->release = nullptr; }};
  field.array = {.length = length,
                 .null_count = -1,
                 .offset = offset,
                 .n_buffers = std::ssize(field.buffers),
                 .n_children = std::ssize(field.child_arrays),
                 .buffers = field.buffers.data(),
                 .children = field.child_arrays.data(),
                 .dictionary = dictionary != nullptr ? &dictionary->array : nullptr,
                 .release = [](ArrowArray* array) { array->release = nullptr; }};
  return field;
}

}  // namespace spotweld::testing
