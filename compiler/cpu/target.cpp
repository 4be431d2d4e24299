#include "compiler/cpu/target.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <spotweld/error.h>

namespace spotweld::compiler::cpu {
namespace {

Target detect() {
  const llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  const auto has = [&](const auto*... names) { return (features.lookup(names) && ...); };
  if (!has("sse4.2", "popcnt"))
    throw Error(ErrorCode::unsupported, "cpu", "generated code needs an x86-64 CPU with SSE4.2");
  Target target{llvm::sys::getHostCPUName().str()};
  for (const auto& feature : features)
    target.features += (feature.second ? "+" : "-") + feature.first().str() + ",";
  if (has("avx2", "fma", "bmi2")) target.register_bits = 256;
  if (has("avx512f", "avx512bw", "avx512dq", "avx512vl")) target.register_bits = 512;
  return target;
}

}  // namespace

Target host_target(int vector_bits) {
  static const Target kHost = detect();
  const int bits = vector_bits == 0 ? kHost.register_bits : vector_bits;
  Target target =
      bits < kHost.register_bits ? Target{bits == 128 ? "x86-64-v2" : "x86-64-v3", "", bits} : kHost;
  target.lanes = bits / 32;
  return target;
}

}  // namespace spotweld::compiler::cpu
