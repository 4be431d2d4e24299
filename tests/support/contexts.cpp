#include "tests/support/contexts.h"

#include <map>
#include <random>

#include "tests/support/gpu.h"

namespace spotweld::testing {

const Context& OnEveryBackend::context() {
  static std::map<int, Context> contexts;
  const int bits = GetParam();
  const Options options =
      bits == kOnGpu ? Options{.device = Device::automatic, .gpu = test_gpu()}
                     : Options{.device = bits == 0 ? Device::interpreter : Device::cpu, .vector_bits = bits};
  return contexts.try_emplace(bits, options).first->second;
}

void OnEveryBackend::expect_error(const AnyLazy& value, ErrorCode code, const std::string& message) {
  EXPECT_THAT([&] { context().evaluate(value); }, fails_with(code, message));
}

std::string bytes_of(const Value& value) {
  const bool is_vector = value.type().is_vector();
  const Type& type = is_vector ? value.type().element() : value.type();
  if (type.is_logical()) return bytes_of(value.storage());
  if (type.is_scalar()) {
    const std::int64_t size = size_of(type.scalar()) * (is_vector ? value.size() : 1);
    return {static_cast<const char*>(value.data()), static_cast<std::size_t>(size)};
  }
  if (type.is_string() && !is_vector) return std::string(value.text());
  if (type.is_nullable() && !is_vector) return value.is_null() ? "null" : bytes_of(value.non_null());
  if (type.is_nullable() || type.is_dictionary() || type.is_simd()) {
    std::string bytes;
    for (std::int64_t i = 0; i < value.size(); ++i) bytes += bytes_of(value[i]);
    return bytes;
  }
  if (type.is_vector() || type.is_string()) return bytes_of(value.offsets()) + bytes_of(value.elements());
  std::string bytes;
  for (std::int64_t i = 0; i < std::ssize(type.fields()); ++i)
    bytes += bytes_of(is_vector ? value.column(i) : value[i]);
  return bytes;
}

std::string backend_name(const ::testing::TestParamInfo<int>& info) {
  if (info.param == kOnGpu) return "Gpu";
  return info.param == 0 ? "Interpreter" : "Jit" + std::to_string(info.param);
}

std::vector<std::int64_t> random_integers(std::size_t count, std::int64_t low, std::int64_t high,
                                          unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<std::int64_t> numbers(count);
  for (std::int64_t& number : numbers)
    number = low + static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(high - low));
  return numbers;
}

}  // namespace spotweld::testing
