#pragma once

// An Arrow schema, taken apart, and put together again.

#include <string>
#include <string_view>
#include <vector>

#include <spotweld/type.h>

#include "runtime/io/arrow/abi.h"

namespace spotweld::arrow {

/// How formats spell the units from seconds on.
inline constexpr std::string_view kUnitLetters = "smun";

enum class Layout : std::uint8_t {
  unsupported,
  null,
  bits,
  fixed,       ///< A scalar for each element, or several words.
  bytes,       ///< Offsets into bytes.
  byte_views,  ///< 16 bytes that hold a short string, or point at a long one.
  fixed_bytes,
  list,
  list_view,
  fixed_list,
  structure,
  dictionary,  ///< Indices into the one child.
};

struct Field {
  std::string name;
  std::string format;
  Layout layout = Layout::unsupported;
  ScalarKind kind = ScalarKind::i64;  ///< Of the scalars, the offsets or the indices.
  std::int64_t width = 0;             ///< The bytes of a fixed value, or the length of a fixed list.
  bool is_text = false;
  bool is_nullable = false;
  std::vector<Field> children;
  std::vector<ScalarKind> words;  ///< If a fixed value has several, which lie end to end.
  std::int64_t flags = 0;         ///< Arrow's, but for that of nullability.
  std::string metadata;           ///< As the C interface encodes it.

  [[nodiscard]] bool is_ordered() const;
};

/// Throws for a schema that is malformed. A type that is unsupported is refused only when it is needed.
Field read_schema(const ArrowSchema& schema);
/// The inverse.
void write_schema(const Field& field, ArrowSchema* schema);

/// The field of a format, without its name and children.
Field field_of_format(const std::string& format);
/// The plain format of such scalars.
std::string format_of(ScalarKind kind);

/// As Arrow's users call the type, such as "float16 (format 'e')".
std::string describe(const Field& field);

/// What errors call a field, given what they call its parent, which is nothing for the outermost.
std::string place_of(const Field& field, const std::string& parent);

/// One pair, as the C interface encodes metadata.
std::string metadata_of(std::string_view key, std::string_view value);
/// The field of a UUID, without its name.
Field uuid_field();

/// The type of a field that has no children, leaving aside its nulls. It names `place` if it is unsupported.
Type leaf_type(const Field& field, const std::string& place);

}  // namespace spotweld::arrow
