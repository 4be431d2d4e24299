#include <array>

#include <spotweld/scalar_kind.h>

namespace spotweld {

std::string_view name_of(ScalarKind kind) {
  constexpr std::array<std::string_view, 11> kNames = {"bool", "i8",  "i16", "i32", "i64", "u8",
                                                       "u16",  "u32", "u64", "f32", "f64"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace spotweld
