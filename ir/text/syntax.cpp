#include "ir/text/syntax.h"

namespace spotweld::ir::text {

std::vector<std::string> texts_of(const std::vector<Syntax>& names) {
  std::vector<std::string> texts;
  for (const Syntax& name : names) texts.push_back(name.text);
  return texts;
}

std::optional<ScalarKind> find_scalar_kind(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(ScalarKind::f64); ++i) {
    if (name_of(static_cast<ScalarKind>(i)) == name) return static_cast<ScalarKind>(i);
  }
  return std::nullopt;
}

std::optional<BuilderKind> find_builder_kind(std::string_view name) {
  // Weld's manual says `groupbuilder`, and its parser `groupmerger`.
  if (name == "groupbuilder") return BuilderKind::group;
  for (const BuilderKind kind :
       {BuilderKind::append, BuilderKind::reduce, BuilderKind::scan, BuilderKind::indexed,
        BuilderKind::hashed, BuilderKind::partition, BuilderKind::group}) {
    if (name_of(kind) == name) return kind;
  }
  return std::nullopt;
}

}  // namespace spotweld::ir::text
