#include "ir/text/syntax.h"

#include <algorithm>
#include <array>
#include <map>

namespace spotweld::ir::text {

std::vector<std::string> texts_of(const std::vector<Syntax>& names) {
  std::vector<std::string> texts;
  for (const Syntax& name : names) texts.push_back(name.text);
  return texts;
}

int precedence(std::string_view symbol) {
  static const std::map<std::string_view, int> kLevels = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {"<=", 7},
      {">", 7},  {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  const auto found = kLevels.find(symbol);
  return found == kLevels.end() ? 0 : found->second;
}

bool is_reserved(std::string_view name) {
  constexpr auto kReserved =
      std::to_array<std::string_view>({"let", "macro", "type", "true", "false", "appender", "merger",
                                       "vecmerger", "dictmerger", "groupmerger"});
  return std::ranges::find(kReserved, name) != kReserved.end();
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
