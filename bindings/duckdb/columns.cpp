#include "bindings/duckdb/columns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <new>
#include <span>
#include <utility>

#include "ir/core/type.h"
#include "runtime/io/arrow/validity.h"

namespace spotweld::duckdb {

using arrow::Layout;

// Of a HUGEINT, a wide DECIMAL, a UUID and an INTERVAL alike.
constexpr std::int64_t kWideBytes = sizeof(duckdb_hugeint);

namespace {

constexpr std::size_t kInlinedBytes = sizeof(duckdb_string_t{}.value.inlined.inlined);

std::uint64_t low_bytes(std::uint64_t word, std::size_t count) {
  return count >= sizeof(word) ? word : word & ((std::uint64_t{1} << (8 * count)) - 1);
}

// Those strings of a result, end to end.
std::string_view bytes_of(const ArrowArray& strings, std::int64_t first, std::int64_t count) {
  const auto* offsets = static_cast<const std::int64_t*>(strings.buffers[1]) + first;
  return {static_cast<const char*>(strings.buffers[2]) + offsets[0],
          static_cast<std::size_t>(offsets[count] - offsets[0])};
}

// Whether they would make one string that DuckDB keeps outside its vector, and of which any part is valid
// text.
bool is_one_ascii_string(const ArrowArray& strings, std::int64_t first, std::int64_t count) {
  const std::string_view bytes = bytes_of(strings, first, count);
  if (bytes.size() <= kInlinedBytes || !std::in_range<std::int32_t>(bytes.size())) return false;
  const auto word_at = [&](std::size_t start) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + start, sizeof(word));
    return word;
  };
  const std::size_t last = bytes.size() - sizeof(std::uint64_t);
  std::uint64_t any = word_at(last);
  for (std::size_t start = 0; start < last; start += sizeof(any)) any |= word_at(start);
  return (any & 0x8080'8080'8080'8080) == 0;
}

// DuckDB copies them all as one string, and the long ones then point into that.
void write_as_one_string(const ArrowArray& strings, std::int64_t first, std::int64_t count,
                         duckdb_vector vector, idx_t offset) {
  const std::string_view bytes = bytes_of(strings, first, count);
  duckdb_vector_assign_string_element_len(vector, offset, bytes.data(), bytes.size());
  auto* rows = static_cast<duckdb_string_t*>(duckdb_vector_get_data(vector)) + offset;
  const char* copy = rows[0].value.pointer.ptr;
  const auto* offsets = static_cast<const std::int64_t*>(strings.buffers[1]) + first;
  // The last strings are read from a copy that is padded, so that each may be read as 12 bytes.
  std::array<char, 2 * kInlinedBytes> tail{};
  const std::size_t tail_start = bytes.size() - kInlinedBytes;
  std::memcpy(tail.data(), copy + tail_start, kInlinedBytes);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::size_t start = offsets[i] - offsets[0];
    const std::size_t length = offsets[i + 1] - offsets[i];
    const char* head = start < tail_start ? copy + start : tail.data() + (start - tail_start);
    std::uint32_t prefix = 0;
    std::uint64_t rest = 0;
    std::memcpy(&prefix, head, sizeof(prefix));
    std::memcpy(&rest, head + sizeof(prefix), sizeof(rest));
    const std::array<std::uint64_t, 2> words = {
        length | (low_bytes(prefix, length) << 32U),
        length > kInlinedBytes ? std::bit_cast<std::uint64_t>(copy + start)
                               : low_bytes(rest, length - std::min(length, sizeof(prefix)))};
    std::memcpy(rows + i, words.data(), sizeof(words));
  }
}

}  // namespace

ArrowArray* ColumnView::show(const SqlType& type, duckdb_vector vector, std::int64_t length) {
  const void* data = duckdb_vector_get_data(vector);
  const Layout layout = type.field.layout;
  buffers_.assign({duckdb_vector_get_validity(vector)});
  if (layout == Layout::fixed) buffers_.push_back(data);
  if (layout == Layout::byte_views) show_strings(static_cast<const duckdb_string_t*>(data), length);
  if (layout == Layout::list_view) show_lists(static_cast<const duckdb_list_entry*>(data), length);
  if (layout == Layout::bits) {
    words_.resize(length / 64 + 1);
    arrow::pack_bits({ScalarKind::boolean, static_cast<const std::byte*>(data), 1}, 0, length,
                     reinterpret_cast<std::uint8_t*>(words_.data()));
    buffers_.push_back(words_.data());
  }

  children_.resize(type.children.size());
  pointers_.clear();
  for (std::size_t i = 0; i < children_.size(); ++i) {
    const auto add = [&](duckdb_vector child, std::int64_t count) {
      pointers_.push_back(children_[i].show(type.children[i], child, count));
    };
    if (layout == Layout::structure) add(duckdb_struct_vector_get_child(vector, i), length);
    if (layout == Layout::fixed_list) add(duckdb_array_vector_get_child(vector), length * type.field.width);
    if (layout == Layout::list_view)
      add(duckdb_list_vector_get_child(vector), duckdb_list_vector_get_size(vector));
  }
  return finish(length);
}

ArrowArray* ColumnView::show(const std::vector<SqlType>& types, const std::vector<idx_t>& positions,
                             duckdb_data_chunk chunk) {
  const auto length = static_cast<std::int64_t>(duckdb_data_chunk_get_size(chunk));
  buffers_.assign({nullptr});
  children_.resize(types.size());
  pointers_.clear();
  for (std::size_t i = 0; i < types.size(); ++i)
    pointers_.push_back(
        children_[i].show(types[i], duckdb_data_chunk_get_vector(chunk, positions[i]), length));
  return finish(length);
}

// A short string is an Arrow view as it is. A long one is placed in a "buffer" that is the memory around it,
// which the next strings most likely share.
void ColumnView::show_strings(const duckdb_string_t* strings, std::int64_t length) {
  constexpr std::uint64_t kWindow = std::uint64_t{1} << 30U;
  words_.resize(2 * length + 1);
  if (length > 0) std::memcpy(words_.data(), strings, length * sizeof(*strings));
  buffers_.push_back(words_.data());
  sizes_.clear();
  std::uint64_t window = 1;
  std::uint64_t buffer = 0;
  for (std::int64_t* view = words_.data(); const duckdb_string_t& string : std::span(strings, length)) {
    if (string.value.inlined.length > kInlinedBytes) {
      const auto address = std::bit_cast<std::uint64_t>(string.value.pointer.ptr);
      const std::uint64_t offset = address % kWindow;
      if (address - offset != window) [[unlikely]] {
        window = address - offset;
        buffer = sizes_.size();
        buffers_.push_back(std::bit_cast<const void*>(window));
        sizes_.push_back(kWindow + std::numeric_limits<std::uint32_t>::max());
      }
      view[1] = static_cast<std::int64_t>(buffer | (offset << 32U));
    }
    view += 2;
  }
  buffers_.push_back(sizes_.data());
}

void ColumnView::show_lists(const duckdb_list_entry* entries, std::int64_t length) {
  words_.resize(length);
  sizes_.resize(length);
  for (std::int64_t i = 0; i < length; ++i) {
    words_[i] = static_cast<std::int64_t>(entries[i].offset);
    sizes_[i] = static_cast<std::int64_t>(entries[i].length);
  }
  buffers_.insert(buffers_.end(), {words_.data(), sizes_.data()});
}

ArrowArray* ColumnView::finish(std::int64_t length) {
  array_ = {.length = length,
            .null_count = -1,
            .n_buffers = std::ssize(buffers_),
            .n_children = std::ssize(pointers_),
            .buffers = buffers_.data(),
            .children = pointers_.data(),
            .release = [](ArrowArray* array) { array->release = nullptr; }};
  return &array_;
}

void write_null(const Type& type, duckdb_vector vector, idx_t row) {
  duckdb_vector_ensure_validity_writable(vector);
  duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
  const Type& payload = type.non_null();
  for (idx_t i = 0; payload.is_structure() && i < payload.fields().size(); ++i)
    write_null(payload.fields()[i], duckdb_struct_vector_get_child(vector, i), row);
}

void write_rows(const Type& type, const ArrowArray& result, std::int64_t first, std::int64_t count,
                duckdb_vector vector, idx_t offset) {
  if (count == 0) return;
  const Type& payload = type.non_null();
  const std::uint8_t* validity = arrow::validity_of(result);
  const auto is_valid = [&](std::int64_t i) {
    return validity == nullptr || arrow::is_set(validity, first + i);
  };
  const auto offset_at = [&](std::int64_t i) {
    return static_cast<const std::int64_t*>(result.buffers[1])[first + i];
  };
  void* data = duckdb_vector_get_data(vector);
  if (payload == ScalarKind::boolean) {
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<bool*>(data)[offset + i] =
          arrow::is_set(static_cast<const std::uint8_t*>(result.buffers[1]), first + i);
  } else if (ir::is_single(payload)) {
    const Type stored = ir::stored_type(payload);
    const std::int64_t size = stored.is_scalar() ? size_of(stored.scalar()) : kWideBytes;
    std::memcpy(static_cast<char*>(data) + offset * size,
                static_cast<const char*>(result.buffers[1]) + first * size, count * size);
  } else if (payload.is_string() && is_one_ascii_string(result, first, count)) {
    write_as_one_string(result, first, count, vector, offset);
  } else if (payload.is_string()) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (!is_valid(i)) continue;
      duckdb_vector_assign_string_element_len(vector, offset + i,
                                              static_cast<const char*>(result.buffers[2]) + offset_at(i),
                                              offset_at(i + 1) - offset_at(i));
    }
  } else if (payload.is_vector()) {
    const idx_t used = duckdb_list_vector_get_size(vector);
    const idx_t added = offset_at(count) - offset_at(0);
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<duckdb_list_entry*>(data)[offset + i] = {
          used + (offset_at(i) - offset_at(0)), static_cast<idx_t>(offset_at(i + 1) - offset_at(i))};
    if (duckdb_list_vector_reserve(vector, used + added) != DuckDBSuccess) throw std::bad_alloc();
    duckdb_list_vector_set_size(vector, used + added);
    write_rows(payload.element(), *result.children[0], offset_at(0), added,
               duckdb_list_vector_get_child(vector), used);
  } else {
    for (idx_t i = 0; i < payload.fields().size(); ++i)
      write_rows(payload.fields()[i], *result.children[i], first, count,
                 duckdb_struct_vector_get_child(vector, i), offset);
  }
  for (std::int64_t i = 0; validity != nullptr && i < count; ++i) {
    if (!is_valid(i)) write_null(type, vector, offset + i);
  }
}

}  // namespace spotweld::duckdb
