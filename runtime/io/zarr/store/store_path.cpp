#include "runtime/io/zarr/store/store_path.h"

#include <algorithm>
#include <array>
#include <deque>
#include <string>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

#include "runtime/io/http/url.h"
#include "runtime/system/file_error.h"

namespace spotweld::io::zarr {
namespace {

namespace fs = std::filesystem;

constexpr auto kFileExtensions = std::to_array<std::string_view>(
    {".h5ad", ".h5mu", ".h5",  ".hdf5", ".hdf", ".h5seurat", ".loom", ".nc",   ".nc4",     ".zip",   ".tar",
     ".gz",   ".npy",  ".npz", ".mtx",  ".csv", ".tsv",      ".tif",  ".tiff", ".parquet", ".arrow", ".rds"});

fs::path normal(const fs::path& path) { return (path / "").lexically_normal().parent_path(); }

}  // namespace

void refuse_url(const fs::path& path) {
  if (!http::is_url(path.native())) return;
  fail(http::without_secrets(path.native()),
       "it is a URL, but only a folder can be written to\n  hint: for a folder of that name, start with ./",
       ErrorCode::unsupported);
}

void refuse_file_name(const fs::path& folder) {
  const std::string extension = http::lower_case(folder.extension().native());
  if (std::ranges::count(kFileExtensions, extension) == 0) return;
  fail(folder,
       fmt::format(
           "cannot create: it would be a zarr folder, and not a {} file\n  hint: end its name in .zarr",
           extension),
       ErrorCode::unsupported);
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::absolute(path, error);
  if (!error) real = fs::weakly_canonical(real, error);
  if (error) fail(path, "cannot open: " + error.message(), ErrorCode::io);
  return real.has_filename() ? real : real.parent_path();
}

std::vector<fs::path> paths_to(const fs::path& path) {
  constexpr int kMostLinks = 40;
  const fs::path real = real_path(path);
  std::vector<fs::path> paths;
  std::deque<fs::path> steps;
  const auto take_next = [&](const fs::path& more) { steps.insert(steps.begin(), more.begin(), more.end()); };
  std::error_code error;
  take_next(fs::absolute(path, error));
  fs::path reached;
  for (int links = 0; !steps.empty() && links < kMostLinks;) {
    fs::path next = normal(reached / steps.front());
    steps.pop_front();
    const fs::path link = fs::read_symlink(next, error);
    if (error) {
      reached = std::move(next);
      continue;
    }
    for (const fs::path& step : steps) next /= step;
    if (std::ranges::count(steps, fs::path("..")) == 0 && normal(next) != real) paths.push_back(normal(next));
    take_next(link);
    ++links;
  }
  paths.push_back(real);
  return paths;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace spotweld::io::zarr
