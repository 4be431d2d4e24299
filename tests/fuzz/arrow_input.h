#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include <spotweld/c_api.h>

namespace spotweld::testing {

/// An Arrow array that any bytes describe. Its buffers have just the sizes that its type and lengths imply,
/// which a consumer cannot check, and arbitrary contents, which it must.
///
/// A field is a byte each for its format, flags, offset and length, then its buffers, then its children.
class ArrowInput {
 public:
  explicit ArrowInput(std::string_view bytes) : rest_(bytes) { add_field(0); }

  [[nodiscard]] const ArrowSchema& schema() const { return fields_.front().schema; }
  /// It points into this object, and releasing it frees nothing.
  [[nodiscard]] ArrowArray* array() { return &fields_.front().array; }

 private:
  struct Field {
    ArrowSchema schema{};
    ArrowArray array{};
    std::vector<const void*> buffers;
    std::vector<ArrowSchema*> child_schemas;
    std::vector<ArrowArray*> child_arrays;
  };

  Field& add_field(int depth);
  void add_buffer(Field& field, std::int64_t size);
  /// Of small signed numbers, a byte of input each. Gives the last.
  std::int64_t add_numbers(Field& field, std::int64_t count, int width);
  std::uint8_t take();

  std::string_view rest_;
  std::deque<Field> fields_;
  std::deque<std::vector<std::uint8_t>> buffers_;
};

}  // namespace spotweld::testing
