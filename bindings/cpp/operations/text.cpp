#include <spotweld/text.h>

#include "bindings/cpp/access.h"
#include "ir/text/parse.h"

namespace spotweld {

AnyLazy apply_text(std::string_view function, const std::vector<AnyLazy>& arguments) {
  return detail::wrap(detail::applied(ir::parse(function), detail::unwrap(arguments)));
}

}  // namespace spotweld
