#include <string>
#include <unordered_map>

#include <spotweld/text.h>

#include "bindings/cpp/access.h"
#include "ir/core/traverse.h"
#include "ir/text/parse.h"

namespace spotweld {

// A library builds the same few functions again and again.
ir::Lambda detail::parsed(std::string_view function) {
  constexpr std::size_t kLongestKept = 1024;
  constexpr std::size_t kMostKept = 512;
  thread_local std::unordered_map<std::string, ir::Lambda> kept;
  if (function.size() > kLongestKept) return ir::parse(function);
  std::string text(function);
  if (const auto found = kept.find(text); found != kept.end()) return found->second;
  ir::Lambda made = ir::parse(function);
  if (kept.size() == kMostKept) kept.clear();
  if (!ir::contains<ir::Input>(made.body)) kept.emplace(std::move(text), made);
  return made;
}

AnyLazy apply_text(std::string_view function, const std::vector<AnyLazy>& arguments) {
  return detail::wrap(detail::applied(detail::parsed(function), detail::unwrap(arguments)));
}

}  // namespace spotweld
