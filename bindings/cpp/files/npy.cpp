#include "runtime/jobs/npy.h"

#include <spotweld/npy.h>

#include "bindings/cpp/access.h"

namespace spotweld {

AnyLazy load_npy(const std::filesystem::path& path) { return detail::wrap(jobs::load_npy(path)); }

void save_npy(const std::filesystem::path& path, const AnyLazy& values, const Context& context) {
  jobs::save_npy(path, detail::unwrap(values), detail::Access::engine(context));
}

Value detail::from_numpy_times(const std::string& name, const Value& counts, std::string_view dtype) {
  if (counts.type() != Type::vector(ScalarKind::i64))
    ir::type_error(name, "times are stored as vec[i64], not as " + counts.type().to_string());
  const auto [times, type] = jobs::from_numpy_times(name, unwrap(counts).vector().chunks().front(), dtype);
  return wrap(times, type);
}

}  // namespace spotweld
