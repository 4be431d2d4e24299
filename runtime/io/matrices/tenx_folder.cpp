#include "runtime/io/matrices/tenx_folder.h"

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include <spotweld/formats.h>

#include "runtime/io/files/table_reader.h"
#include "runtime/io/matrices/ids.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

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

// What comes before "matrix.mtx": nothing from Cell Ranger, something like "GSM123_" from GEO.
std::optional<std::string> prefix_of(std::string_view name) {
  if (name.ends_with(kGzipSuffix)) name.remove_suffix(kGzipSuffix.size());
  if (!name.ends_with(kMatrixName)) return std::nullopt;
  return std::string(name.substr(0, name.size() - kMatrixName.size()));
}

std::set<std::string> prefixes_in(const std::set<std::string>& names) {
  std::set<std::string> prefixes;
  for (const std::string& name : names) {
    if (const std::optional<std::string> prefix = prefix_of(name)) prefixes.insert(*prefix);
  }
  return prefixes;
}

// A sample may be named with or without what separates it from the rest.
std::optional<std::string> prefix_for(const std::string& sample, const std::set<std::string>& prefixes) {
  for (const char* separator : {"", "_", "-", "."}) {
    if (prefixes.contains(sample + separator)) return sample + separator;
  }
  return std::nullopt;
}

std::string find_prefix(const fs::path& folder, const std::set<std::string>& names,
                        const std::optional<std::string>& sample) {
  const std::set<std::string> prefixes = prefixes_in(names);
  if (prefixes.empty()) {
    fail(folder,
         "the folder has no matrix.mtx or matrix.mtx.gz\n"
         "  hint: name the folder that holds it, such as outs/filtered_feature_bc_matrix",
         ErrorCode::io);
  }
  if (sample) {
    if (const std::optional<std::string> prefix = prefix_for(*sample, prefixes)) return *prefix;
    fail(folder,
         fmt::format("the folder has no sample {}, but only the prefixes '{}'", excerpt(*sample),
                     fmt::join(prefixes, "', '")),
         ErrorCode::io);
  }
  if (prefixes.size() > 1 && !prefixes.contains("")) {
    fail(folder,
         fmt::format("the folder has several matrices, with the prefixes {}\n  hint: name one, as in {}",
                     fmt::join(prefixes, ", "), (folder / *prefixes.begin()).native()));
  }
  return *prefixes.begin();
}

fs::path folder_around(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

class TenxFolder {
 public:
  TenxFolder(const fs::path& folder, const std::optional<std::string>& sample)
      : folder_(folder), names_(list_names(folder)), prefix_(find_prefix(folder, names_, sample)) {}

  [[nodiscard]] TenxFiles files() const {
    const fs::path features = find({"features.tsv", "genes.tsv"});
    const fs::path barcodes = find({"barcodes.tsv"});
    return {find({kMatrixName}), features, barcodes};
  }

 private:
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

  fs::path folder_;
  std::set<std::string> names_;
  std::string prefix_;
};

}  // namespace

bool is_10x_prefix(const fs::path& path) try {
  std::error_code ignored;
  return !fs::exists(path, ignored) &&
         prefix_for(path.filename(), prefixes_in(list_names(folder_around(path))));
} catch (const Error&) {
  return false;
}

TenxFiles find_10x_files(const fs::path& path, const std::optional<std::string>& sample) {
  std::error_code error;
  const std::optional<std::string> prefix = is_10x_prefix(path) ? path.filename().native()
                                            : fs::is_regular_file(path, error)
                                                ? prefix_of(path.filename().native())
                                                : std::nullopt;
  if (error) fail(path, "cannot open: " + error.message(), ErrorCode::io);
  if (prefix && sample) fail(path, "the path names a sample already");
  return (prefix ? TenxFolder(folder_around(path), prefix) : TenxFolder(path, sample)).files();
}

std::vector<std::string> read_10x_ids(const fs::path& path, std::int64_t extent, std::string_view axis) {
  std::vector<std::string> ids;
  for (ListedId& listed : read_id_column(path, std::nullopt, std::nullopt).ids)
    ids.push_back(std::move(listed.id));
  if (std::ssize(ids) == extent) return ids;
  const bool may_have_header = std::ssize(ids) - 1 == extent;
  fail(path, fmt::format("the file lists {} ids, but the matrix has {} {}{}", ids.size(), extent, axis,
                         may_have_header ? "\n  hint: if its first line is a header, remove it" : ""));
}

std::vector<std::vector<std::string>> read_10x_features(const fs::path& path, std::int64_t count) {
  std::vector<std::vector<std::string>> columns = {read_10x_ids(path, count, "rows")};
  InputFile input(path);
  TableReader table(input, std::nullopt);
  std::vector<std::string> row;
  for (bool is_first = true; table.next(row); is_first = false) {
    while (row.size() > 1 && row.back().empty() && (is_first || row.size() > columns.size())) row.pop_back();
    if (is_first) columns.resize(std::min<std::size_t>(row.size(), 3));
    if (row.size() < columns.size())
      table.fail(fmt::format("the row has {} field(s), but the first has {}", row.size(), columns.size()));
    for (std::size_t i = 1; i < columns.size(); ++i) {
      if (find_invalid_utf8(row[i]))
        table.fail(excerpt(row[i]) + " is not UTF-8\n  hint: save the file as UTF-8");
      columns[i].push_back(std::move(row[i]));
    }
  }
  if (std::ssize(columns.back()) != count) fail(path, "it changed while it was being read", ErrorCode::io);
  return columns;
}

OpenMatrix open_10x(const fs::path& folder) {
  return naming_memory_failure(folder.string(), [&] {
    const TenxFiles files = find_10x_files(folder, std::nullopt);
    OpenMatrix matrix = open_matrix_market(std::make_unique<InputFile>(files.matrix));
    matrix.start.row_ids = read_10x_ids(files.features, matrix.start.row_count, "rows");
    matrix.start.column_ids = read_10x_ids(files.barcodes, matrix.start.column_count, "columns");
    return matrix;
  });
}

}  // namespace spotweld::io
