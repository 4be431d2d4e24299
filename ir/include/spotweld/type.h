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
  enum class Kind : std::uint8_t { scalar, structure, vector, dictionary, builder, string, nullable, simd };

  Type(ScalarKind scalar);  // NOLINT(google-explicit-constructor): a scalar kind is a type.
  /// There is one distinct name for each field, or none at all. Names are part of the type.
  static Type structure(std::vector<Type> fields, std::vector<std::string> names = {});
  static Type vector(Type element);
  static Type dictionary(Type key, Type value);
  /// UTF-8 text.
  static Type string();
  /// A `value` or null. A type that is nullable already stays as it is.
  static Type nullable(Type value);
  /// Four lanes, on every machine.
  static Type simd(ScalarKind lane);

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is_scalar() const { return kind() == Kind::scalar; }
  [[nodiscard]] bool is_structure() const { return kind() == Kind::structure; }
  [[nodiscard]] bool is_vector() const { return kind() == Kind::vector; }
  [[nodiscard]] bool is_dictionary() const { return kind() == Kind::dictionary; }
  [[nodiscard]] bool is_string() const { return kind() == Kind::string; }
  [[nodiscard]] bool is_nullable() const { return kind() == Kind::nullable; }
  [[nodiscard]] bool is_simd() const { return kind() == Kind::simd; }

  [[nodiscard]] ScalarKind scalar() const;
  [[nodiscard]] const std::vector<Type>& fields() const;
  /// Empty if the fields have no names.
  [[nodiscard]] const std::vector<std::string>& field_names() const;
  [[nodiscard]] const Type& element() const;
  [[nodiscard]] const Type& key() const;
  [[nodiscard]] const Type& value() const;
  [[nodiscard]] ScalarKind lane() const;
  /// What a nullable type holds when it is not null. Any other type gives itself.
  [[nodiscard]] const Type& non_null() const;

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
