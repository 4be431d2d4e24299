#pragma once

// What a Plan or an ExtendedExpression declares at its top: its functions, its types and its producer.

#include <cstdint>
#include <map>
#include <string_view>

#include "bindings/substrait/message.h"

namespace spotweld::substrait {

class Declarations {
 public:
  /// The fields that both kinds of message have.
  enum : Tag { kUris = 1, kExtensions = 2, kUrns = 8 };

  Declarations(const Message& top, Tag version);

  /// The name of a function, without its signature. One from an extension that is not Substrait's own is
  /// refused, since it may mean anything.
  [[nodiscard]] std::string_view function(const Encoded& place, std::int32_t anchor) const;
  /// The name of a user-defined type, which must be Substrait's or Arrow's.
  [[nodiscard]] std::string_view type(const Encoded& place, std::int32_t anchor) const;

  /// DataFusion numbers its type variations without declaring them. Any other variation is refused.
  void expect_known_variation(const Encoded& place, std::int32_t anchor) const;

  [[nodiscard]] bool is_from_datafusion() const { return producer_ == "datafusion"; }
  [[nodiscard]] bool is_from_arrow() const { return producer_.starts_with("Acero"); }

 private:
  struct Declared {
    std::string_view name;
    std::string_view extension;  ///< Empty if the producer names none.
  };

  std::map<std::int32_t, Declared> types_;
  std::map<std::int32_t, Declared> variations_;
  std::map<std::int32_t, Declared> functions_;
  std::string_view producer_;
};

}  // namespace spotweld::substrait
