#pragma once

#include <memory>
#include <optional>
#include <string>

#include <spotweld/options.h>

namespace spotweld::runtime::cuda {

/// NVIDIA's run-time compiler. It compiles with no contraction to FMA, with IEEE division and square roots,
/// and with subnormals kept. Any thread may use it.
class Nvrtc {
 public:
  /// Loads the newest that is no newer than `cuda_version`, if that is given. Throws `unsupported`, with the
  /// places that it searched and the way out, if there is none.
  Nvrtc(const GpuOptions& options, std::optional<int> cuda_version);

  struct Compiled {
    std::string image;  ///< A cubin, or PTX if the architecture is newer than the compiler.
    std::string log;    ///< With the assembler's count of registers and spills.
  };

  /// Throws `unsupported` if the architecture is too old for every NVRTC at hand.
  void expect_support(int architecture) const { static_cast<void>(compiler_for(architecture)); }
  /// The version and the file of the one that compiles for `architecture`.
  [[nodiscard]] std::string name_for(int architecture) const;
  [[nodiscard]] Compiled compile(const std::string& source, int architecture) const;
  [[nodiscard]] std::string ptx(const std::string& source, int architecture) const;

 private:
  class Compiler;

  /// An older one, if the one in hand has dropped `architecture`.
  [[nodiscard]] std::shared_ptr<const Compiler> compiler_for(int architecture) const;

  bool is_named_;
  std::shared_ptr<const Compiler> compiler_;
};

}  // namespace spotweld::runtime::cuda
