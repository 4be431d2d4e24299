#include "runtime/io/matrices/tenx_folder.h"

#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <spotweld/formats.h>

#include "runtime/io/matrices/ids.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMatrixName = "matrix.mtx";
constexpr std::string_view kGzipSuffix = ".gz";

std::set<std::string> list_names(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    // macOS leaves a "._matrix.mtx" beside each "matrix.mtx".
    if (std::string name = entry->path().filename(); !name.starts_with('.')) names.insert(std::move(name));
  }
  if (error) fail(folder, "cannot open the folder: " + error.message(), ErrorCode::io);
  return names;
}

// What the three names start with: nothing from Cell Ranger, something like "GSM123_" from GEO.
std::string find_prefix(const fs::path& folder, const std::set<std::string>& names) {
  std::set<std::string> prefixes;
  for (std::string_view name : names) {
    if (name.ends_with(kGzipSuffix)) name.remove_suffix(kGzipSuffix.size());
    if (name.ends_with(kMatrixName)) prefixes.emplace(name.substr(0, name.size() - kMatrixName.size()));
  }
  if (prefixes.empty()) {
    fail(folder,
         "the folder has no matrix.mtx or matrix.mtx.gz\n"
         "  hint: name the folder that holds it, such as outs/filtered_feature_bc_matrix",
         ErrorCode::io);
  }
  if (prefixes.size() > 1 && !prefixes.contains("")) {
    fail(folder, fmt::format("the folder has several matrices, with the prefixes {}\n"
                             "  hint: give each sample a folder of its own",
                             fmt::join(prefixes, ", ")));
  }
  return *prefixes.begin();
}

class TenxFolder {
 public:
  explicit TenxFolder(const fs::path& folder)
      : folder_(folder), names_(list_names(folder)), prefix_(find_prefix(folder, names_)) {}

  // The first of `choices` that is present, plain or gzip.
  fs::path find(std::initializer_list<std::string_view> choices) const {
    std::vector<std::string> tried;
    for (const std::string_view choice : choices) {
      for (const std::string_view suffix : {std::string_view(), kGzipSuffix}) {
        tried.push_back(fmt::format("{}{}{}", prefix_, choice, suffix));
        if (names_.contains(tried.back())) return folder_ / tried.back();
      }
    }
    fail(folder_, fmt::format("the folder has no {}", fmt::join(tried, " or ")), ErrorCode::io);
  }

 private:
  fs::path folder_;
  std::set<std::string> names_;
  std::string prefix_;
};

std::vector<std::string> read_id_file(const fs::path& path, std::int64_t extent, std::string_view axis) {
  std::vector<std::string> ids;
  for (ListedId& listed : read_id_column(path, std::nullopt, std::nullopt).ids)
    ids.push_back(std::move(listed.id));
  if (std::ssize(ids) == extent) return ids;
  const bool may_have_header = std::ssize(ids) - 1 == extent;
  fail(path, fmt::format("the file lists {} ids, but the matrix has {} {}{}", ids.size(), extent, axis,
                         may_have_header ? "\n  hint: if its first line is a header, remove it" : ""));
}

OpenMatrix open_folder(const fs::path& path) {
  const TenxFolder folder(path);
  const fs::path features = folder.find({"features.tsv", "genes.tsv"});
  const fs::path barcodes = folder.find({"barcodes.tsv"});
  OpenMatrix matrix = open_matrix_market(std::make_unique<InputFile>(folder.find({kMatrixName})));
  matrix.start.row_ids = read_id_file(features, matrix.start.row_count, "rows");
  matrix.start.column_ids = read_id_file(barcodes, matrix.start.column_count, "columns");
  return matrix;
}

}  // namespace

OpenMatrix open_10x(const fs::path& folder) {
  return naming_memory_failure(folder.string(), [&] { return open_folder(folder); });
}

}  // namespace spotweld::io
