#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/export.h>
#include <spotweld/scalar_kind.h>

namespace spotweld {

/// The type of an IR value. Immutable, and cheap to copy. An accessor for another kind of type throws.
class SPOTWELD_API Type {
 public:
  enum class Kind : std::uint8_t { scalar, structure, vector, dictionary, builder };

  Type(ScalarKind scalar);  // NOLINT(google-explicit-constructor): a scalar kind is a type.
  static Type structure(std::vector<Type> fields);
  static Type vector(Type element);
  static Type dictionary(Type key, Type value);

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is_scalar() const { return kind() == Kind::scalar; }
  [[nodiscard]] bool is_structure() const { return kind() == Kind::structure; }
  [[nodiscard]] bool is_vector() const { return kind() == Kind::vector; }
  [[nodiscard]] bool is_dictionary() const { return kind() == Kind::dictionary; }

  [[nodiscard]] ScalarKind scalar() const;
  [[nodiscard]] const std::vector<Type>& fields() const;
  [[nodiscard]] const Type& element() const;
  [[nodiscard]] const Type& key() const;
  [[nodiscard]] const Type& value() const;

  /// The type as IR text, such as "vec[{i32, f64}]".
  [[nodiscard]] std::string to_string() const;
  bool operator==(const Type& other) const;

 private:
  struct Node;
  friend struct TypeAccess;
  explicit Type(std::shared_ptr<const Node> node);
  std::shared_ptr<const Node> node_;
};

SPOTWELD_API std::ostream& operator<<(std::ostream& stream, const Type& type);

/// Reads a type from IR text.
SPOTWELD_API Type parse_type(std::string_view text);

}  // namespace spotweld
