#include "runtime/cuda/nvrtc.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ir/core/error.h"
#include "runtime/cuda/library.h"
#include "runtime/cuda/nvrtc_search.h"

namespace spotweld::runtime::cuda {
namespace {

constexpr int kOldestVersion = 12;
constexpr int kNewestVersion = 13;
constexpr Status kCompilerOutOfMemory = 1;
constexpr Status kNoBuiltins = 7;

/// One compilation's handle.
using Unit = void*;

[[noreturn]] void refuse_nvrtc(const std::string& cause, int wanted_version) {
  throw Error(
      ErrorCode::unsupported, "cuda",
      fmt::format("{}\n  hint: pip install {}, or name the libnvrtc of CUDA {} in SPOTWELD_NVRTC", cause,
                  wanted_version == 12 ? "nvidia-cuda-nvrtc-cu12" : "'nvidia-cuda-nvrtc==13.*'",
                  wanted_version));
}

Library load_named(const std::filesystem::path& file, int newest) {
  Library library(file);
  if (library.identity() == nullptr)
    refuse_nvrtc(fmt::format("NVRTC cannot be loaded: {}", library.failure()), newest);
  return library;
}

Library search(int newest) {
  std::string failures;
  for (int major = newest; major >= kOldestVersion; --major) {
    for (const std::filesystem::path& file : nvrtc_candidates(installations(), major)) {
      Library library(file);
      if (library.identity() != nullptr) return library;
      failures += fmt::format("\n  {}", library.failure());
    }
  }
  refuse_nvrtc(
      fmt::format("there is no NVRTC of CUDA {} among pip's packages, in CUDA_HOME or CUDA_PATH, on the "
                  "loader's path, or in /usr/local/cuda{}",
                  newest == kOldestVersion ? "12" : "12 or 13", failures),
      newest);
}

}  // namespace

class Nvrtc::Compiler {
 public:
  explicit Compiler(Library library) : library_(std::move(library)) {
    int minor = 0;
    int count = 0;
    call(Entry<int*, int*>(library_, "nvrtcVersion"), &major_, &minor);
    call(Entry<int*>(library_, "nvrtcGetNumSupportedArchs"), &count);
    architectures_.resize(count);
    call(Entry<int*>(library_, "nvrtcGetSupportedArchs"), architectures_.data());
    name_ = fmt::format("NVRTC {}.{} ({})", major_, minor, library_.file().string());
    // NVRTC asks the loader for this by its bare name, which finds it only on its path, or already loaded.
    const std::filesystem::path folder = file_holding(library_.find("nvrtcVersion")).parent_path();
    const Library builtins(folder / fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor));
  }

  [[nodiscard]] int major() const { return major_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The newest architecture that it knows and whose PTX runs on `architecture`, or 0.
  [[nodiscard]] int nearest(int architecture) const {
    int found = 0;
    for (const int known : architectures_) {
      if (known <= architecture) found = std::max(found, known);
    }
    return found;
  }

  [[nodiscard]] Compiled compile(const std::string& source, int architecture, bool wants_cubin) const {
    const int target = nearest(architecture);
    const bool is_cubin = wants_cubin && target == architecture;
    const std::string choice = fmt::format("--gpu-architecture={}_{}", is_cubin ? "sm" : "compute", target);
    std::vector<const char*> options = {choice.c_str(), "--std=c++17",     "--fmad=false",
                                        "--ftz=false",  "--prec-div=true", "--prec-sqrt=true"};
    if (is_cubin) options.push_back("--ptxas-options=-v");

    Unit unit = nullptr;
    call(create_, &unit, source.c_str(), "spotweld.cu", 0, nullptr, nullptr);
    const auto destroy = [this](Unit doomed) { destroy_(&doomed); };
    const std::unique_ptr<void, decltype(destroy)> guard(unit, destroy);
    const Status status = compile_(unit, static_cast<int>(options.size()), options.data());
    std::string log = text(unit, log_);
    check(compile_.name(), status, log);
    return {is_cubin ? bytes(unit, cubin_) : text(unit, ptx_), std::move(log)};
  }

 private:
  struct Output {
    Entry<Unit, std::size_t*> size;
    Entry<Unit, char*> get;
  };

  [[nodiscard]] std::string bytes(Unit unit, const Output& output) const {
    std::size_t size = 0;
    call(output.size, unit, &size);
    std::string found(size, '\0');
    call(output.get, unit, found.data());
    return found;
  }

  [[nodiscard]] std::string text(Unit unit, const Output& output) const {
    std::string found = bytes(unit, output);
    if (found.ends_with('\0')) found.pop_back();
    return found;
  }

  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    check(function.name(), function(arguments...), "");
  }

  void check(const char* function, Status status, std::string_view log) const {
    if (status == 0) return;
    const std::string message = fmt::format("in {}, {} gave {}{}{}", name_, function, error_name_(status),
                                            log.empty() ? "" : "\n", log);
    if (status == kCompilerOutOfMemory) throw Error(ErrorCode::out_of_memory, "cuda", message);
    if (status == kNoBuiltins) refuse_nvrtc(message, major_);
    internal_error(message);
  }

  Library library_;
  Entry<Unit*, const char*, const char*, int, const char* const*, const char* const*> create_{
      library_, "nvrtcCreateProgram"};
  Entry<Unit, int, const char* const*> compile_{library_, "nvrtcCompileProgram"};
  Entry<Unit*> destroy_{library_, "nvrtcDestroyProgram"};
  Output log_{{library_, "nvrtcGetProgramLogSize"}, {library_, "nvrtcGetProgramLog"}};
  Output cubin_{{library_, "nvrtcGetCUBINSize"}, {library_, "nvrtcGetCUBIN"}};
  Output ptx_{{library_, "nvrtcGetPTXSize"}, {library_, "nvrtcGetPTX"}};
  LibraryFunction<const char*, Status> error_name_{library_, "nvrtcGetErrorString"};
  std::string name_ = "NVRTC";
  int major_ = 0;
  std::vector<int> architectures_;
};

Nvrtc::Nvrtc(const GpuOptions& options, std::optional<int> cuda_version)
    : is_named_(!options.compiler.empty()) {
  const int newest = std::clamp(cuda_version.value_or(kNewestVersion), kOldestVersion, kNewestVersion);
  compiler_ =
      std::make_shared<const Compiler>(is_named_ ? load_named(options.compiler, newest) : search(newest));
  if (compiler_->major() < kOldestVersion)
    refuse_nvrtc(fmt::format("{} is too old", compiler_->name()), newest);
  if (cuda_version && compiler_->major() > *cuda_version) {
    refuse_nvrtc(
        fmt::format("{} is too new for the driver, which runs CUDA {}", compiler_->name(), *cuda_version),
        newest);
  }
}

std::string Nvrtc::name_for(int architecture) const { return compiler_for(architecture)->name(); }

Nvrtc::Compiled Nvrtc::compile(const std::string& source, int architecture) const {
  return compiler_for(architecture)->compile(source, architecture, true);
}

std::string Nvrtc::ptx(const std::string& source, int architecture) const {
  return compiler_for(architecture)->compile(source, architecture, false).image;
}

std::shared_ptr<const Nvrtc::Compiler> Nvrtc::compiler_for(int architecture) const {
  if (compiler_->nearest(architecture) != 0) return compiler_;
  if (!is_named_) {
    for (const std::filesystem::path& file : nvrtc_candidates(installations(), kOldestVersion)) {
      const Library library(file);
      if (library.identity() == nullptr) continue;
      auto older = std::make_shared<const Compiler>(library);
      if (older->nearest(architecture) != 0) return older;
    }
  }
  refuse_nvrtc(fmt::format("sm_{} is too old for {}", architecture, compiler_->name()), kOldestVersion);
}

}  // namespace spotweld::runtime::cuda
