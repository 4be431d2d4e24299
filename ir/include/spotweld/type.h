#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <spotweld/export.h>
#include <spotweld/scalar_kind.h>

#include "spotweld/logical_type.h"

namespace spotweld {

/// The type of an IR value. Immutable, and cheap to copy. An accessor for another kind of type throws.
class SPOTWELD_API Type {
 public:
  enum class Kind : std::uint8_t {
    scalar,
    structure,
    vector,
    dictionary,
    builder,
    string,
    nullable,
    simd,
    logical
  };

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

  // The logical types.
  static Type i128();
  static Type f16();
  /// `precision` digits, from 1 to 38, of which `scale` follow the point.
  static Type decimal(int precision, int scale);
  static Type date();
  /// A time of day, in seconds or a shorter unit.
  static Type time(TimeUnit unit);
  /// `zone` is a name such as "Europe/Oslo", or an offset such as "+01:00".
  static Type timestamp(TimeUnit unit, std::string zone = {});
  static Type duration(TimeUnit unit);
  /// Months, days, and microseconds or nanoseconds.
  static Type interval(TimeUnit unit);
  /// Ordered categories. Each is the text of a distinct value of `values`, which is a string, a scalar or
  /// another logical type.
  static Type category(std::vector<std::string> categories, Type values = string());
  static Type uuid();
  static Type unsupported(std::string cause);

  [[nodiscard]] Kind kind() const;
  [[nodiscard]] bool is_scalar() const { return kind() == Kind::scalar; }
  [[nodiscard]] bool is_structure() const { return kind() == Kind::structure; }
  [[nodiscard]] bool is_vector() const { return kind() == Kind::vector; }
  [[nodiscard]] bool is_dictionary() const { return kind() == Kind::dictionary; }
  [[nodiscard]] bool is_string() const { return kind() == Kind::string; }
  [[nodiscard]] bool is_nullable() const { return kind() == Kind::nullable; }
  [[nodiscard]] bool is_simd() const { return kind() == Kind::simd; }
  [[nodiscard]] bool is_logical() const { return kind() == Kind::logical; }
  [[nodiscard]] bool is(LogicalKind wanted) const { return is_logical() && logical().kind == wanted; }

  [[nodiscard]] ScalarKind scalar() const;
  [[nodiscard]] const std::vector<Type>& fields() const;
  /// Empty if the fields have no names.
  [[nodiscard]] const std::vector<std::string>& field_names() const;
  [[nodiscard]] const Type& element() const;
  [[nodiscard]] const Type& key() const;
  [[nodiscard]] const Type& value() const;
  [[nodiscard]] ScalarKind lane() const;
  [[nodiscard]] const LogicalType& logical() const;
  /// The type of a category's values.
  [[nodiscard]] const Type& category_values() const;
  /// What a nullable type holds when it is not null. Any other type gives itself.
  [[nodiscard]] const Type& non_null() const;

  /// The type as IR text, such as "vec[{i32, f64}]".
  [[nodiscard]] std::string to_string() const;

  /// A note of where values came from, such as their layout in Arrow, so that they can go back alike. It
  /// stays with values that pass through a program unchanged. It changes no value, and types that differ only
  /// in their origins are equal. That of a nullable type is its payload's.
  [[nodiscard]] const std::string& origin() const;
  [[nodiscard]] Type with_origin(std::string origin) const;
  /// As `to_string`, with each origin as an annotation.
  [[nodiscard]] std::string to_string_with_origins() const;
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
