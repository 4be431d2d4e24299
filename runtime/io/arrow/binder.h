#pragma once

#include <array>
#include <memory>

#include "ir/data/value.h"
#include "runtime/io/arrow/reading.h"

namespace spotweld::arrow {

/// Points chunks at arrays, as a `Reader` has them stored, and checks all that can be known of the arrays
/// without the sizes of their buffers. Binding again allocates nothing, unless the arrays have grown.
class Binder {
 public:
  /// `reader` must outlive it. `before` is the binder of the stream's last array, which must still be alive.
  explicit Binder(const Reader& reader, const Binder* before = nullptr);
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;

  /// Binds `length` elements of one column, from `start` on.
  void bind(std::size_t column, const ArrowArray& array, std::int64_t start, std::int64_t length);
  /// Whether that column may have a null where its type allows none. It may yet be under a null.
  [[nodiscard]] bool is_suspect(std::size_t column) const {
    return slot(reader_.columns()[column]).is_suspect;
  }
  /// Throws if element `index` of the array that was bound has such a null, and names `row`.
  void refuse_nulls(std::size_t column, const ArrowArray& array, std::int64_t index, std::int64_t row) const {
    refuse_nulls(reader_.columns()[column], array, index, row);
  }

  /// The tables, and then the columns. They borrow from the arrays and from this.
  [[nodiscard]] const std::vector<ir::Chunk>& vectors() const { return vectors_; }

 private:
  /// What one reading needs besides its array.
  struct Slot {
    std::array<std::int64_t, kWindowSize> window{};
    std::vector<std::uint8_t> all_valid;  ///< So that arrays with and without nulls share their kernels.
    std::vector<std::int64_t> offsets;    ///< Of binaries of a fixed size.
    std::vector<std::int32_t> positions;  ///< Of a dictionary's values among the categories.
    const ArrowArray* dictionary = nullptr;
    bool is_suspect = false;
  };

  /// Some elements of an array.
  struct Part {
    const Reading& reading;
    const ArrowArray& array;
    std::int64_t start;
    std::int64_t length;
    std::int64_t position;    ///< Of the first, in the vector that all the stream's arrays make up.
    std::int64_t unread = 0;  ///< How many come before the first list that is read, and need no check.

    /// In the array's buffers.
    [[nodiscard]] std::int64_t first() const { return array.offset + start; }
  };

  [[nodiscard]] const Slot& slot(const Reading& reading) const { return slots_[reading.number]; }
  void bind(const Part& part, ir::Chunk& chunk);
  void bind_payload(const Part& part, ir::Chunk& chunk);
  void bind_encoded(const Part& part, ir::Chunk& chunk);
  void bind_table(const Part& part);
  void bind_fixed_bytes(const Part& part, ir::Chunk& chunk);
  void bind_categories(const Part& part, ir::Chunk& table);
  void refuse_nulls(const Reading& reading, const ArrowArray& array, std::int64_t index,
                    std::int64_t row) const;

  const Reader& reader_;
  const Binder* before_;
  std::vector<ir::Chunk> vectors_;
  std::vector<std::int64_t> starts_;  ///< For each of those, how many elements earlier arrays have given it.
  std::vector<Slot> slots_;
};

/// An array with no elements, which lasts as long as this does.
class EmptyArray {
 public:
  explicit EmptyArray(const Field& field);
  EmptyArray(const EmptyArray&) = delete;
  EmptyArray& operator=(const EmptyArray&) = delete;

  [[nodiscard]] const ArrowArray& array() const { return array_; }

 private:
  ArrowArray array_{};
  std::array<const void*, 3> buffers_{};
  std::vector<std::unique_ptr<EmptyArray>> children_;
  std::vector<ArrowArray*> pointers_;
};

/// Whether both are views of the very same memory. `left` must have been checked.
bool have_same_data(const ArrowArray& left, const ArrowArray& right);

/// Throws at `place` unless the array has so many buffers and children, and `end` elements at least.
void check_shape(const ArrowArray& array, std::int64_t buffers, std::int64_t children, std::int64_t end,
                 std::string_view place);

}  // namespace spotweld::arrow
