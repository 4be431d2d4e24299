#include "runtime/system/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>

#include <spotweld/error.h>
#include <spotweld/settings.h>

#include "compiler/passes/pipeline.h"
#include "runtime/system/executor.h"

namespace spotweld {
namespace {

constexpr std::string_view kThreads = "weld.threads";
constexpr std::string_view kMemoryLimit = "weld.memory.limit";
constexpr std::string_view kPasses = "weld.optimization.passes";
constexpr std::string_view kDumpCode = "weld.compile.dumpCode";
constexpr std::string_view kDumpFolder = "weld.compile.dumpCodeDir";
constexpr std::string_view kSpillFolder = "spotweld.spill.dir";
constexpr std::string_view kSpillLimit = "spotweld.spill.limit";
constexpr std::string_view kDevice = "spotweld.device";
constexpr std::string_view kGpus = "spotweld.gpu.devices";
constexpr std::string_view kGpuMemoryLimit = "spotweld.gpu.memory.limit";
constexpr std::string_view kCacheMemoryLimit = "spotweld.cache.memory.limit";
constexpr std::string_view kCacheOnDisk = "spotweld.cache.disk";
constexpr std::string_view kCacheFolder = "spotweld.cache.dir";
constexpr std::string_view kCacheDiskLimit = "spotweld.cache.disk.limit";
constexpr std::string_view kTier = "spotweld.tier";
constexpr std::string_view kSymbols = "spotweld.symbols";

constexpr std::array kKeys = {kThreads,          kMemoryLimit, kPasses,      kDumpCode,
                              kDumpFolder,       kDevice,      kGpus,        kGpuMemoryLimit,
                              kCacheMemoryLimit, kCacheOnDisk, kCacheFolder, kCacheDiskLimit,
                              kSpillFolder,      kSpillLimit,  kTier,        kSymbols};

constexpr auto kIdleKeys = std::to_array<std::string_view>({
    "weld.compile.dumpCodeFilename",
    "weld.compile.dumpCodeFormats",
    "weld.compile.enableBoundsChecks",
    "weld.compile.multithreadSupport",
    "weld.compile.traceExecution",
    "weld.llvm.optimization.funcOpts",
    "weld.llvm.optimization.level",
    "weld.llvm.optimization.moduleOpts",
    "weld.llvm.optimization.targetPasses",
    "weld.llvm.optimization.unroller",
    "weld.llvm.optimization.vectorizer",
    "weld.llvm.runFunctionName",
    "weld.log.level",
    "weld.optimization.applyExperimentalTransforms",
    "weld.optimization.sirOptimization",
});

std::optional<double> bytes_in(std::string_view spelled_unit) {
  static const std::map<std::string, double> kUnits = {{"", 1},        {"k", 1e3},     {"m", 1e6},
                                                       {"g", 1e9},     {"t", 1e12},    {"ki", 0x1p10},
                                                       {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  std::string unit;
  for (const unsigned char letter : spelled_unit) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  if (unit.ends_with('b')) unit.pop_back();
  const auto found = kUnits.find(unit);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

/// The pieces that are not empty.
std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> found;
  for (std::size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const std::size_t stop = text.find_first_of(separators, start);
    found.emplace_back(text.substr(start, stop - start));
    start = text.find_first_not_of(separators, stop);
  }
  return found;
}

/// Reads one value, and refuses a bad one in the name of its key.
class Setting {
 public:
  Setting(std::string_view key, std::string_view text) : key_(key), text_(text) {}

  [[nodiscard]] int count(int most) const {
    const auto number = whole<int>();
    if (!number || *number > most) refuse(fmt::format("a whole number from 0 to {}", most));
    return *number;
  }

  [[nodiscard]] std::int64_t size() const {
    // A double would round the largest of these, by which Weld's users say "no limit", out of range.
    if (const auto exact = whole<std::int64_t>()) return *exact;
    double units = 0;
    const auto read = std::from_chars(text_.data(), end(), units);
    const double bytes = units * bytes_in({read.ptr, end()}).value_or(NAN);
    // A fraction of a byte would round to 0, which is the default.
    const bool is_size = read.ec == std::errc() && (bytes == 0 || (bytes >= 1 && bytes < 0x1p63));
    if (!is_size) refuse("a size such as 4GB, 512MiB or 1000000");
    return std::llround(bytes);
  }

  [[nodiscard]] std::uint64_t mask() const {
    if (text_ == "all") return kAllGpus;
    const int base = text_.starts_with("0x") ? 16 : text_.starts_with("0b") ? 2 : 10;
    const auto bits = Setting(key_, text_.substr(base == 10 ? 0 : 2)).whole<std::uint64_t>(base);
    if (bits.value_or(0) == 0) refuse("a mask with bit i for GPU i, such as 1, 0b101 or 0xf, or all");
    return *bits;
  }

  [[nodiscard]] Device device() const {
    if (text_ == "cpu") return Device::cpu;
    if (text_ == "cuda") return Device::cuda;
    if (text_ == "auto") return Device::automatic;
    if (text_ == "interpreter") return Device::interpreter;
    refuse("cpu, cuda, auto or interpreter");
  }

  [[nodiscard]] Tier tier() const {
    if (text_ == "auto") return Tier::automatic;
    if (text_ == "quick") return Tier::quick;
    if (text_ == "baseline") return Tier::baseline;
    if (text_ == "optimized") return Tier::optimized;
    refuse("auto, quick, baseline or optimized");
  }

  [[nodiscard]] bool flag() const {
    if (text_ != "true" && text_ != "false") refuse("true or false");
    return text_ == "true";
  }

  [[nodiscard]] std::filesystem::path folder() const {
    if (text_.empty()) refuse("a folder");
    return text_;
  }

  [[nodiscard]] std::vector<std::string> names() const { return split(text_, ", "); }

 private:
  [[nodiscard]] const char* end() const { return text_.data() + text_.size(); }

  template <class T>
  [[nodiscard]] std::optional<T> whole(int base = 10) const {
    T number = 0;
    const auto read = std::from_chars(text_.data(), end(), number, base);
    return read.ec == std::errc() && read.ptr == end() && std::cmp_greater_equal(number, 0)
               ? std::optional(number)
               : std::nullopt;
  }

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Error(ErrorCode::invalid_value, std::string(key_),
                fmt::format("expected {}, but got '{}'", wanted, text_));
  }

  std::string_view key_;
  std::string_view text_;
};

std::string_view variable(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? "" : text;
}

std::vector<std::filesystem::path> folders_in(std::initializer_list<const char*> variables) {
  std::vector<std::filesystem::path> folders;
  for (const char* name : variables) {
    for (const std::string& folder : split(variable(name), ":")) folders.emplace_back(folder);
  }
  return folders;
}

// Empty if there is none. A privileged program runs no code from where its caller says.
std::filesystem::path default_code_folder() {
  constexpr const char* kSwitch = "SPOTWELD_DISK_CACHE";
  if (getauxval(AT_SECURE) != 0 ||
      (!variable(kSwitch).empty() && !Setting(kSwitch, variable(kSwitch)).flag()))
    return {};
  if (const std::string_view named = variable("SPOTWELD_CACHE_DIR"); !named.empty()) return named;
  std::filesystem::path caches = variable("XDG_CACHE_HOME");
  if (!caches.is_absolute()) caches = std::filesystem::path(variable("HOME")) / ".cache";
  return caches.is_absolute() ? caches / "spotweld/code" : "";
}

}  // namespace

Options with_settings(const Settings& settings, Options options) {
  bool dumps = !options.dump_folder.empty();
  std::filesystem::path dump_folder = dumps ? options.dump_folder : ".";
  for (const auto& [key, text] : settings) {
    const Setting setting(key, text);
    if (key == kThreads) {
      options.threads = setting.count(std::numeric_limits<int>::max());
    } else if (key == kMemoryLimit) {
      options.memory_limit = setting.size();
    } else if (key == kSpillFolder) {
      options.spill.folder = setting.folder();
    } else if (key == kSpillLimit) {
      options.spill.limit = setting.size();
    } else if (key == kPasses) {
      options.passes = setting.names();
      compiler::check_pass_names(options.passes);
    } else if (key == kDumpCode) {
      dumps = setting.flag();
    } else if (key == kDumpFolder) {
      dump_folder = setting.folder();
    } else if (key == kDevice) {
      options.device = setting.device();
    } else if (key == kTier) {
      options.tier = setting.tier();
    } else if (key == kSymbols) {
      options.symbols = setting.flag();
    } else if (key == kGpus) {
      options.gpu.devices = setting.mask();
    } else if (key == kGpuMemoryLimit) {
      options.gpu.memory_limit = setting.size();
    } else if (key == kCacheMemoryLimit) {
      options.cache.memory_limit = setting.size();
    } else if (key == kCacheOnDisk) {
      options.cache.on_disk = setting.flag();
    } else if (key == kCacheFolder) {
      options.cache.folder = setting.folder();
    } else if (key == kCacheDiskLimit) {
      options.cache.disk_limit = setting.size();
    } else if (std::ranges::find(kIdleKeys, key) == kIdleKeys.end()) {
      throw Error(ErrorCode::invalid_value, "settings",
                  fmt::format("there is no key '{}'\n  hint: those with an effect are {}", key,
                              fmt::join(kKeys, ", ")));
    }
  }
  options.dump_folder = dumps ? dump_folder : std::filesystem::path();
  return options;
}

Stage parse_stage(std::string_view name) {
  const std::map<std::string_view, Stage> stages = {{"ir", Stage::ir},     {"optimized", Stage::optimized},
                                                    {"plan", Stage::plan}, {"kernel", Stage::kernel},
                                                    {"llvm", Stage::llvm}, {"asm", Stage::assembly},
                                                    {"cuda", Stage::cuda}, {"ptx", Stage::ptx},
                                                    {"dot", Stage::dot}};
  if (const auto found = stages.find(name); found != stages.end()) return found->second;
  throw Error(
      ErrorCode::invalid_value, "stage",
      fmt::format("expected ir, optimized, plan, kernel, llvm, asm, cuda, ptx or dot, but got '{}'", name));
}

Options runtime::with_environment(Options options) {
  constexpr const char* kThreadsVariable = "WELD_NUM_THREADS";
  const std::string_view threads = variable(kThreadsVariable);
  if (options.threads == 0 && !threads.empty())
    options.threads = Setting(kThreadsVariable, threads).count(most_threads());
  if (constexpr const char* kName = "SPOTWELD_TIER"; !options.tier)
    options.tier = variable(kName).empty() ? Tier::automatic : Setting(kName, variable(kName)).tier();
  if (constexpr const char* kName = "SPOTWELD_SYMBOLS"; !variable(kName).empty())
    options.symbols |= Setting(kName, variable(kName)).flag();
  if (options.gpu.driver.empty()) options.gpu.driver = variable("SPOTWELD_CUDA_DRIVER");
  if (options.gpu.compiler.empty()) options.gpu.compiler = variable("SPOTWELD_NVRTC");
  // Unlike /tmp, /var/tmp is seldom held in memory.
  if (options.spill.folder.empty())
    options.spill.folder = variable("TMPDIR").empty() ? "/var/tmp" : variable("TMPDIR");
  if (options.cache.on_disk && options.cache.folder.empty()) options.cache.folder = default_code_folder();
  options.cache.on_disk &= !options.cache.folder.empty();
  return options;
}

RemoteOptions runtime::with_environment(RemoteOptions options, bool is_s3) {
  const auto fill = [](std::string& option, std::initializer_list<const char*> variables) {
    for (const char* name : variables) {
      if (option.empty()) option = variable(name);
    }
  };
  if (is_s3 && !options.anonymous && options.access_key_id.empty()) {
    fill(options.access_key_id, {"AWS_ACCESS_KEY_ID"});
    fill(options.secret_access_key, {"AWS_SECRET_ACCESS_KEY"});
    fill(options.session_token, {"AWS_SESSION_TOKEN"});
  }
  if (is_s3) {
    fill(options.region, {"AWS_REGION", "AWS_DEFAULT_REGION"});
    fill(options.endpoint, {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
    fill(options.ca_bundle, {"AWS_CA_BUNDLE"});
  }
  fill(options.ca_bundle, {"SSL_CERT_FILE"});
  return options;
}

runtime::Installations runtime::installations() {
  return {.python_prefixes = folders_in({"VIRTUAL_ENV", "CONDA_PREFIX"}),
          .package_folders = folders_in({"PYTHONPATH"}),
          .program_folders = folders_in({"PATH"}),
          .toolkits = folders_in({"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}),
          .home = variable("HOME")};
}

}  // namespace spotweld
