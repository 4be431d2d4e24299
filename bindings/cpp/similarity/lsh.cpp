#include <spotweld/context.h>
#include <spotweld/lsh.h>

namespace spotweld {

Bands lsh_bands(double threshold, std::int64_t samples, BandRule rule) {
  const Lazy<std::tuple<std::int64_t, std::int64_t>> bands(
      spotweld::apply("lsh_bands", threshold, samples, rule));
  // The search is too short to pay for compiling it.
  const auto [count, size] = Context({.device = Device::interpreter}).evaluate(bands);
  return {count, size};
}

Array<std::int64_t> lsh_clusters(const AnyLazy& signatures, double threshold, std::optional<Bands> bands,
                                 Grouping grouping) {
  return Array<std::int64_t>(bands ? spotweld::apply("lsh_clusters", signatures, threshold, grouping,
                                                     std::tuple(bands->count, bands->size))
                                   : spotweld::apply("lsh_clusters", signatures, threshold, grouping));
}

}  // namespace spotweld
