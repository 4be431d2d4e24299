#pragma once

// IR text as it is written: names are not yet resolved, and most types not yet known.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/type.h"

namespace spotweld::ir::text {

/// A name that a `let` or a lambda binds.
struct Declaration {
  std::string name;
  std::optional<Type> type;
  std::size_t offset = 0;
};

struct Syntax {
  enum class Form : std::uint8_t {
    number,     ///< `number`.
    string,     ///< `text`.
    name,       ///< `text`.
    call,       ///< The function or operator `text` on the `children`.
    builder,    ///< A new builder of `type`, with the `children` as arguments.
    structure,  ///< The `children`.
    vector,     ///< The `children`.
    field,      ///< Field `number` of the one child.
    lambda,     ///< The `declarations`, and the body as the one child.
    let,        ///< One child for each of the `declarations`, and then the body.
  };

  Form form = Form::name;
  std::size_t offset = 0;
  std::string text;
  Scalar number;
  std::optional<Type> type;
  std::vector<Declaration> declarations;
  std::vector<Syntax> children;
  int height = 0;
};

/// How tightly an infix operator binds, from 1 up. Zero for any other text.
int precedence(std::string_view symbol);
inline constexpr int kPrefixPrecedence = 11;

/// Whether `name` cannot be a variable's.
bool is_reserved(std::string_view name);
std::optional<ScalarKind> find_scalar_kind(std::string_view name);

Syntax parse_syntax(std::string_view source);

}  // namespace spotweld::ir::text
