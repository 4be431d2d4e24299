#pragma once

#include <filesystem>
#include <vector>

#include <spotweld/options.h>
#include <spotweld/remote.h>

namespace spotweld::runtime {

/// `options`, with what they leave open taken from the environment. Nothing else in the library reads that.
[[nodiscard]] Options with_environment(Options options);
/// The same for a URL. Only one of S3 gets keys.
[[nodiscard]] RemoteOptions with_environment(RemoteOptions options, bool is_s3);

/// Where the environment says that software is installed.
struct Installations {
  std::vector<std::filesystem::path> python_prefixes;  ///< VIRTUAL_ENV and CONDA_PREFIX.
  std::vector<std::filesystem::path> package_folders;  ///< PYTHONPATH.
  std::vector<std::filesystem::path> program_folders;  ///< PATH.
  std::vector<std::filesystem::path> toolkits;         ///< CUDA_HOME, CUDA_PATH and CONDA_PREFIX.
  std::filesystem::path home;
};

[[nodiscard]] Installations installations();

}  // namespace spotweld::runtime
