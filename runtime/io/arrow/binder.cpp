#include "runtime/io/arrow/binder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "ir/data/address_space.h"
#include "runtime/io/arrow/categories.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::arrow {
namespace {

using ir::Chunk;

[[noreturn]] void refuse(std::string_view place, const std::string& message,
                         std::optional<std::int64_t> position = std::nullopt) {
  throw Error(ErrorCode::invalid_value, std::string(place), message, position);
}

std::int64_t buffer_count(const Field& field, const ArrowArray& array) {
  // clang-format off
  switch (field.layout) {
    case Layout::structure: case Layout::fixed_list: return 1;
    case Layout::bytes: case Layout::list_view: return 3;
    case Layout::byte_views: return std::max<std::int64_t>(array.n_buffers, 3);
    default: return 2;
  }
  // clang-format on
}

const ArrowArray& child_array(const Reading& reading, const ArrowArray& array, const Reading& child) {
  return reading.field.layout == Layout::dictionary ? *array.dictionary : *array.children[child.position];
}

// A buffer with nothing to read may be absent.
void point(Chunk& chunk, const void* buffer, std::int64_t skipped_bytes, std::int64_t stride,
           std::int64_t length, const Reading& reading) {
  if (length > 0 && buffer == nullptr) refuse(reading.place, "a buffer is missing");
  chunk.length = length;
  chunk.column.data = length == 0 ? ir::Column::empty(chunk.column.kind).data
                                  : static_cast<const std::byte*>(buffer) + skipped_bytes;
  chunk.column.stride = stride;
  chunk.column.is_result = false;
}

void point_at_bits(Chunk& chunk, const void* buffer, std::int64_t first, std::int64_t length,
                   const Reading& reading) {
  point(chunk, buffer, first / 8, ir::Column::kBitStride, length, reading);
  chunk.column.first_bit = first % 8;
}

template <class Offset>
bool are_rising(const std::byte* offsets, std::int64_t length) {
  const auto at = [&](std::int64_t i) {
    Offset offset = 0;
    std::memcpy(&offset, offsets + i * sizeof(Offset), sizeof(Offset));
    return offset;
  };
  bool falls = at(0) < 0;
  for (std::int64_t i = 0; i < length; ++i) falls |= at(i + 1) < at(i);
  return !falls;
}

void check_offsets(const Chunk& vectors, std::int64_t first, std::int64_t limit, const Reading& reading) {
  const auto rise =
      vectors.column.kind == ScalarKind::i32 ? are_rising<std::int32_t> : are_rising<std::int64_t>;
  if (rise(vectors.column.data + first * vectors.column.stride, vectors.length - first) &&
      vectors.offset(vectors.length) <= limit)
    return;
  for (std::int64_t i = first, last = 0;; last = vectors.offset(i++)) {
    if (vectors.offset(i) < last)
      refuse(reading.place, fmt::format("offset {} is {}, and follows {}", i, vectors.offset(i), last), i);
    if (vectors.offset(i) > limit)
      refuse(reading.place,
             fmt::format("offset {} is {}, past the {} values that there are", i, vectors.offset(i), limit),
             i);
  }
}

void check_extent(const ArrowArray& array, std::int64_t end, std::string_view place) {
  if (!has_possible_extent(array))
    refuse(place, fmt::format("the array has the offset {} and the length {}", array.offset, array.length));
  if (array.length < end)
    refuse(place, fmt::format("the array has {} elements, but its parent needs {}", array.length, end));
}

std::int64_t number_at(const ArrowArray& array, int buffer, ScalarKind kind, std::int64_t index) {
  const auto* bytes = static_cast<const std::byte*>(array.buffers[buffer]) + index * size_of(kind);
  return convert(ir::Scalar::load(kind, bytes), ScalarKind::i64).as<std::int64_t>();
}

}  // namespace

EmptyArray::EmptyArray(const Field& field) {
  for (const Field& child : field.children)
    pointers_.push_back(&children_.emplace_back(std::make_unique<EmptyArray>(child))->array_);
  array_.n_buffers = buffer_count(field, array_);
  array_.buffers = buffers_.data();
  array_.release = [](ArrowArray* /*array*/) {};
  if (field.layout == Layout::dictionary) {
    array_.dictionary = pointers_[0];
  } else {
    array_.n_children = std::ssize(pointers_);
    array_.children = pointers_.data();
  }
}

bool have_same_data(const ArrowArray& left, const ArrowArray& right) {
  const auto are_same = [](const ArrowArray* one, const ArrowArray* other) {
    return one == nullptr || other == nullptr ? one == other : have_same_data(*one, *other);
  };
  return left.length == right.length && left.offset == right.offset && left.n_buffers == right.n_buffers &&
         left.n_children == right.n_children && right.buffers != nullptr &&
         (right.n_children == 0 || right.children != nullptr) &&
         std::equal(left.buffers, left.buffers + left.n_buffers, right.buffers) &&
         std::equal(left.children, left.children + left.n_children, right.children, are_same) &&
         are_same(left.dictionary, right.dictionary);
}

void check_shape(const ArrowArray& array, std::int64_t buffers, std::int64_t children, std::int64_t end,
                 std::string_view place) {
  if (array.n_buffers != buffers || array.buffers == nullptr || array.n_children != children) {
    refuse(place,
           fmt::format("the array has {} buffers and {} children, but its type has {} and {}",
                       array.buffers == nullptr ? 0 : array.n_buffers, array.n_children, buffers, children));
  }
  if (children > 0 &&
      (array.children == nullptr || std::count(array.children, array.children + children, nullptr) > 0))
    refuse(place, "a child is missing");
  check_extent(array, end, place);
}

Binder::Binder(const Reader& reader, const Binder* before)
    : reader_(reader), before_(before), slots_(reader.reading_count()) {
  for (const ir::Expr& table : reader.encoding().tables)
    vectors_.push_back(Chunk::empty(table.type().element()));
  for (const Reading& column : reader.columns()) vectors_.push_back(Chunk::empty(column.stored_type()));
  if (reader.address_table() && before == nullptr) vectors_[*reader.address_table()] = ir::address_space();
  for (std::size_t i = 0; i < vectors_.size(); ++i)
    starts_.push_back(before == nullptr ? 0 : before->starts_[i] + before->vectors_[i].length);
}

void Binder::bind(std::size_t column, const ArrowArray& array, std::int64_t start, std::int64_t length) {
  const std::size_t vector = reader_.encoding().tables.size() + column;
  bind({reader_.columns()[column], array, start, length, starts_[vector]}, vectors_[vector]);
}

void Binder::bind(const Part& part, Chunk& chunk) {
  const auto& [reading, array, start, length, position, unread] = part;
  const Field& field = reading.field;
  const bool is_dictionary = field.layout == Layout::dictionary;
  if (reading.is_hollow()) {
    check_extent(array, start + length, reading.place);
    chunk.length = length;
    return;
  }
  check_shape(array, buffer_count(field, array), is_dictionary ? 0 : std::ssize(field.children),
              start + length, reading.place);
  if (is_dictionary && array.dictionary == nullptr) refuse(reading.place, "the dictionary is missing");

  Slot& own = slots_[reading.number];
  const bool is_nullable = reading.type.is_nullable();
  bind_payload(part, is_nullable ? chunk.children[ir::kPayload] : chunk);
  own.is_suspect =
      (!is_nullable && has_nulls(array, start + unread, length - unread)) ||
      std::ranges::any_of(reading.children, [this](const Reading& child) { return slot(child).is_suspect; });
  if (!is_nullable) return;
  chunk.length = length;
  if (const std::uint8_t* bits = validity_of(array))
    return point_at_bits(chunk.children[ir::kIsValid], bits, part.first(), length, reading);
  if (std::ssize(own.all_valid) < bitmap_bytes(length)) own.all_valid.resize(bitmap_bytes(length), 0xFF);
  point_at_bits(chunk.children[ir::kIsValid], own.all_valid.data(), 0, length, reading);
}

void Binder::bind_payload(const Part& part, Chunk& chunk) {
  const auto& [reading, array, start, length, position, unread] = part;
  const std::int64_t first = part.first();
  const Field& field = reading.field;
  chunk.length = length;
  if (reading.table) return bind_encoded(part, chunk);
  if (field.layout == Layout::bits) return point_at_bits(chunk, array.buffers[1], first, length, reading);
  if (field.layout == Layout::structure) {
    for (std::size_t i = 0; const Reading& child : reading.children)
      bind({child, child_array(reading, array, child), first, length, position, unread}, chunk.children[i++]);
    return;
  }
  if (field.layout == Layout::fixed_bytes) return bind_fixed_bytes(part, chunk);
  if (!field.words.empty()) {
    for (std::int64_t offset = first * field.width; Chunk & word : chunk.children)
      point(word, array.buffers[1], std::exchange(offset, offset + size_of(word.column.kind)), field.width,
            length, reading);
    return;
  }
  chunk.column.kind = field.kind;
  point(chunk, array.buffers[1], first * field.width, field.width, length, reading);
  if (field.layout == Layout::bytes) {
    // The array's last offset is the size of its bytes, even where a parent leaves that string out.
    const bool ends_early = length > 0 && start + length < array.length;
    check_offsets(chunk, unread,
                  ends_early ? number_at(array, 1, field.kind, array.offset + array.length) : kLongest,
                  reading);
    point(chunk.children[0], array.buffers[2], 0, 1, chunk.offset(length), reading);
  } else if (field.layout == Layout::list) {
    const ArrowArray& values = *array.children[0];
    check_offsets(chunk, unread, std::max<std::int64_t>(values.length, 0), reading);
    bind({reading.children[0], values, 0, chunk.offset(length), 0, chunk.offset(unread)}, chunk.children[0]);
  }
}

void Binder::bind_fixed_bytes(const Part& part, Chunk& chunk) {
  const std::int64_t width = part.reading.field.width;
  std::vector<std::int64_t>& offsets = slots_[part.reading.number].offsets;
  while (std::ssize(offsets) <= part.length) offsets.push_back(std::ssize(offsets) * width);
  chunk.column.kind = ScalarKind::i64;
  point(chunk, offsets.data(), 0, sizeof(std::int64_t), part.length, part.reading);
  point(chunk.children[0], part.array.buffers[1], part.first() * width, 1, part.length * width, part.reading);
}

void Binder::bind_categories(const Part& part, Chunk& table) {
  const Type& type = part.reading.type.non_null();
  std::map<std::string_view, std::int32_t> known;
  for (const std::string& category : type.logical().categories) known.emplace(category, known.size());
  std::vector<std::int32_t>& positions = slots_[part.reading.number].positions;
  positions.clear();
  for (const auto& text :
       dictionary_texts(part.reading.field, *part.array.dictionary, type.category_values()))
    positions.push_back(!text                   ? std::int32_t{kNullCategory}
                        : known.contains(*text) ? known.at(*text)
                                                : std::int32_t{kUnknownCategory});
  point(table, positions.data(), 0, sizeof(std::int32_t), std::ssize(positions), part.reading);
}

void Binder::bind_encoded(const Part& part, Chunk& chunk) {
  const auto& [reading, array, start, length, position, unread] = part;
  const Layout layout = reading.field.layout;
  const std::int64_t stride = layout == Layout::byte_views ? kViewBytes : reading.field.width;
  auto column = chunk.children.begin();
  const auto add = [&](int buffer, std::int64_t offset) {
    point(*column++, part.array.buffers[buffer], part.first() * stride + offset, stride, part.length,
          part.reading);
  };
  std::array<std::int64_t, kWindowSize>& window = slots_[reading.number].window;
  bind_table(part);
  window[kShift] = part.first() - position;
  if (layout != Layout::fixed_list) add(1, 0);
  if (layout == Layout::list) add(1, stride);
  if (layout == Layout::list_view) add(2, 0);
  if (layout == Layout::byte_views) {
    add(1, 8);
    add(1, 12);
    window[kShift] = std::bit_cast<std::int64_t>(array.buffers[1]) + window[kShift] * kViewBytes + 4;
  }
  for (const std::int64_t& number : window) point(*column++, &number, 0, 0, length, reading);
}

void Binder::bind_table(const Part& part) {
  const Reading& reading = part.reading;
  const ArrowArray& array = part.array;
  Slot& own = slots_[reading.number];
  Chunk& table = vectors_[*reading.table];
  if (reading.field.layout == Layout::byte_views) {
    // After the validity and the views come the strings' buffers, and last their sizes.
    table.length = array.n_buffers - 3;
    point(table.children[0], static_cast<const void*>(array.buffers + 2), 0, sizeof(void*), table.length,
          reading);
    point(table.children[1], array.buffers[array.n_buffers - 1], 0, sizeof(std::int64_t), table.length,
          reading);
  } else {
    own.dictionary = array.dictionary;
    // A stream's arrays often share one dictionary.
    const Slot* last = before_ == nullptr ? nullptr : &before_->slot(reading);
    if (reading.field.layout == Layout::dictionary && last != nullptr && last->dictionary != nullptr &&
        (reading.is_recoded() || !before_->slot(reading.children[0]).is_suspect) &&
        have_same_data(*last->dictionary, *array.dictionary)) {
      own.window = last->window;
      return;
    }
    if (reading.is_recoded()) {
      bind_categories(part, table);
    } else {
      const ArrowArray& values = child_array(reading, array, reading.children[0]);
      bind({reading.children[0], values, 0, values.length, starts_[*reading.table]}, table);
    }
  }
  own.window[kTableStart] = starts_[*reading.table];
  own.window[kTableLength] = table.length;
}

void Binder::refuse_nulls(const Reading& reading, const ArrowArray& array, std::int64_t index,
                          std::int64_t row) const {
  // A view that reaches outside its table is left for the decoder to report.
  if (!slot(reading).is_suspect || index < 0 || index >= array.length) return;
  const std::int64_t at = array.offset + index;
  if (const std::uint8_t* bits = validity_of(array); bits != nullptr && !is_set(bits, at)) {
    if (reading.type.is_nullable()) return;
    refuse(
        reading.place,
        fmt::format(
            "row {} has a null, but its type allows none\n  hint: a ? after a type, as in i64?, allows them",
            row),
        row);
  }
  const Field& field = reading.field;
  const auto number = [&](int buffer, std::int64_t i) { return number_at(array, buffer, field.kind, i); };
  for (const Reading& child : reading.children) {
    const ArrowArray& values = child_array(reading, array, child);
    const std::int64_t first = field.layout == Layout::structure ? at
                               : field.layout == Layout::fixed_list
                                   ? std::min(at, values.length) * field.width
                                   : std::clamp<std::int64_t>(number(1, at), -1, values.length);
    const std::int64_t count = field.layout == Layout::list ? std::max<std::int64_t>(number(1, at + 1), 0) -
                                                                  std::max<std::int64_t>(first, 0)
                               : field.layout == Layout::list_view  ? number(2, at)
                               : field.layout == Layout::fixed_list ? field.width
                                                                    : 1;
    for (std::int64_t i = 0; i < std::min(count, values.length); ++i)
      refuse_nulls(child, values, first + i, row);
  }
}

}  // namespace spotweld::arrow
