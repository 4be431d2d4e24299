#include "runtime/io/matrices/ids.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "runtime/io/files/table_reader.h"
#include "runtime/system/file_error.h"
#include "runtime/system/unicode.h"

namespace spotweld::io {
namespace {

std::size_t column_named(const TableReader& table, const std::vector<std::string>& header,
                         const std::string& field) {
  const auto count = std::ranges::count(header, field);
  if (count == 1) return std::ranges::find(header, field) - header.begin();
  if (count > 1) table.fail(fmt::format("the header has {} fields called {}", count, excerpt(field)));
  constexpr std::size_t kMostShown = 12;
  std::string shown;
  for (std::size_t i = 0; i < header.size() && i < kMostShown; ++i)
    shown += (i > 0 ? ", " : "") + excerpt(header[i]);
  table.fail(fmt::format(
      "there is no field {}; the header has {}{}\n  hint: if this line is a title, start it with '# '",
      excerpt(field), shown, header.size() > kMostShown ? ", ..." : ""));
}

void check_id(const TableReader& table, std::string_view id, bool may_be_empty) {
  const auto refuse = [&](std::string_view fault) {
    table.fail(fmt::format("the id {} {}", excerpt(id), fault));
  };
  if (id.empty() && !may_be_empty) refuse("is empty");
  if (find_invalid_utf8(id)) refuse("is not UTF-8\n  hint: save the file as UTF-8");
  const auto is_control = [](unsigned char byte) { return byte < ' '; };
  if (std::ranges::any_of(id, is_control)) refuse("holds a line break, a tab or another control character");
}

IdList read_column(const std::string& file, TableReader& table, const std::optional<std::string>& field) {
  IdList list;
  if (!table.next(list.first_row)) {
    if (field) fail(file, fmt::format("there is no field {}; the file has no rows", excerpt(*field)));
    return list;
  }
  const std::size_t column = field ? column_named(table, list.first_row, *field) : 0;
  const std::size_t width = list.first_row.size();
  const std::int64_t first_line = table.line();
  if (!field) {
    // A data frame's header has no name for its index.
    check_id(table, list.first_row.front(), /*may_be_empty=*/true);
    list.ids.push_back({list.first_row.front(), first_line});
  }
  for (std::vector<std::string> row; table.next(row);) {
    if (field && row.size() != width) {
      table.fail(fmt::format("the row has {} field(s), but the header on line {} has {}", row.size(),
                             first_line, width));
    }
    if (const std::optional<char> separator = table.inferred_separator(); separator && row.size() == 1) {
      table.fail(
          fmt::format("the row has one field, but line {0} has {1}\n  hint: if the '{2}' there is part of an "
                      "id, put that id in double quotes. Otherwise add a first line 'sep={2}'",
                      first_line, width, *separator));
    }
    check_id(table, row[column], /*may_be_empty=*/false);
    list.ids.push_back({row[column], table.line()});
  }
  return list;
}

}  // namespace

IdList read_id_column(const std::filesystem::path& path, const std::optional<std::string>& field,
                      std::optional<char> separator) {
  return naming_memory_failure(path.string(), [&] {
    InputFile input(path);
    TableReader table(input, separator);
    return read_column(input.name(), table, field);
  });
}

}  // namespace spotweld::io

spotweld::IdList spotweld::read_id_list(const std::filesystem::path& path,
                                        const std::optional<std::string>& field) {
  return io::read_id_column(path, field, std::nullopt);
}

std::vector<spotweld::ListedId> spotweld::read_ids(const std::filesystem::path& path) {
  return read_id_list(path).ids;
}
