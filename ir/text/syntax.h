#pragma once

// IR text as it is written: names are not yet resolved, macros not expanded, and most types not known.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/core/type.h"

namespace spotweld::ir::text {

/// An expression or a type.
struct Syntax {
  enum class Form : std::uint8_t {
    number,      ///< `number`.
    string,      ///< `text`.
    name,        ///< `text`, which may be an operator. Where it is declared with a type, that is its child.
    instance,    ///< `text[children]`, such as `vec[i32]`, `merger[?, +]` or `null[f64]`.
    call,        ///< The first child, applied to the others.
    structure,   ///< The `children`, and their `names` if they have any.
    vector,      ///< The `children`.
    field,       ///< A field of the one child: that of the one of `names`, or else the one at `number`.
    ascription,  ///< A value, and its type.
    lambda,    ///< The parameters as `names`, and the body as the one child. A macro has its name as `text`.
    let,       ///< One child for each of the `names`, and then the body.
    hole,      ///< `?`: a type to infer.
    nullable,  ///< The type of the one child, or null.
    origin,    ///< The type of the one child, with the origin `text`.
    alias,     ///< The program's type alias `number`.
  };

  Form form = Form::name;
  std::size_t offset = 0;
  std::string text;
  Scalar number;
  std::vector<Syntax> names;
  std::vector<Syntax> children;
  int height = 0;
};

std::vector<std::string> texts_of(const std::vector<Syntax>& names);

struct ProgramSyntax {
  std::vector<Syntax> aliases;
  std::vector<Syntax> macros;
  Syntax body;
};

/// How deep text may nest. Every later stage recurses over the tree, perhaps on a host's small stack.
inline constexpr int kMaxHeight = 256;

std::optional<ScalarKind> find_scalar_kind(std::string_view name);
std::optional<BuilderKind> find_builder_kind(std::string_view name);

}  // namespace spotweld::ir::text
