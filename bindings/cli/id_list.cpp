#include "id_list.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>
#include <spotweld/reindex.h>
#include <spotweld/sequences.h>

#include "console.h"

namespace spotweld::cli {
namespace {

/// Any number, since R writes 100000 as 1e+05, and NumPy and spreadsheets write integers as floats.
std::optional<double> number_in(std::string_view id) {
  if (id.starts_with('+')) id.remove_prefix(1);
  const char* const end = id.data() + id.size();
  double number = 0;
  const auto read = std::from_chars(id.data(), end, number);
  return read.ec == std::errc() && read.ptr == end ? std::optional(number) : std::nullopt;
}

/// Whether this is 1 or a thousand depends on where it was written.
bool may_be_thousands(std::string_view id) { return id.ends_with(".000") && id.size() <= 7; }

/// Whether it is what R or pandas write above a column with no name, or is made of words that name such a
/// column, as "Gene ID" and "cell_barcodes" are. The look of a line could not tell a title from a mistyped
/// id.
bool is_title(std::string_view id) {
  constexpr std::string_view kWords[] = {"barcode", "cell",   "column", "col",  "ensembl", "feature",
                                         "gene",    "id",     "index",  "name", "number",  "obs",
                                         "row",     "sample", "symbol", "var"};
  if (id.empty() || id == "x" || id == "0") return true;
  std::string letters;
  for (const unsigned char letter : id) {
    if (std::string_view(" _-.#").find(static_cast<char>(letter)) == std::string_view::npos)
      letters += static_cast<char>(std::tolower(letter));
  }
  std::string_view rest = letters;
  do {
    const auto* word =
        std::ranges::find_if(kWords, [&](std::string_view one) { return rest.starts_with(one); });
    if (word == std::end(kWords)) return false;
    rest.remove_prefix(word->size());
  } while (!rest.empty() && rest != "s");
  return true;
}

/// An id, and the first and the last position that have it on an axis, or -1.
struct FoundId : ListedId {
  std::int64_t position = -1;
  std::int64_t last_position = -1;

  [[nodiscard]] bool is_known() const { return position >= 0; }
};

std::int64_t numbered_position(std::string_view id, std::int64_t count) {
  const char* const end = id.data() + id.size();
  std::int64_t number = 0;
  if (std::from_chars(id.data(), end, number).ptr != end) {
    const double real = number_in(id).value_or(0);
    if (real != std::floor(real) || std::abs(real) >= 0x1p53 || may_be_thousands(id)) return -1;
    number = static_cast<std::int64_t>(real);
  }
  return number >= 1 && number <= count ? number - 1 : -1;
}

/// An input may give one name to several positions, so the keys are its distinct names.
void find_names(std::vector<FoundId>& ids, const Axis& axis, const Context& context) {
  std::vector<std::string_view> texts;
  for (const FoundId& listed : ids) texts.emplace_back(listed.id);
  const auto both_ends = map(iota(axis.size), [](auto position) { return tuple(-position, position); });
  const AnyLazy places = reduce_by_key(view(axis.names), both_ends, Combiner::max);
  const auto [numbers, negated_firsts, lasts] =
      context.evaluate(reindex(places.field(0), view(texts)), Array<std::int64_t>(places.field(1).field(0)),
                       Array<std::int64_t>(places.field(1).field(1)));
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (numbers[i] < 0) continue;
    ids[i].position = -negated_firsts[numbers[i]];
    ids[i].last_position = lasts[numbers[i]];
  }
}

std::vector<FoundId> find_ids(const std::vector<ListedId>& listed, const Axis& axis, const Context& context) {
  std::vector<FoundId> ids;
  for (const ListedId& id : listed) {
    const std::int64_t position = axis.is_named() ? -1 : numbered_position(id.id, axis.size);
    ids.push_back({id, position, position});
  }
  if (axis.is_named()) find_names(ids, axis, context);
  return ids;
}

/// A stream cannot be read again to tell.
bool is_one_row_of_columns(const std::string& path) {
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_regular_file(path, ignored)) return false;
  const std::string text = read_text(path);
  std::string_view row(text.data(), text.find_last_not_of(" \t\r\n,") + 1);
  row.remove_prefix(std::min(row.find_first_not_of(" \t\r\n"), row.size()));
  return row.find_first_of("\r\n") == std::string_view::npos &&
         row.find_first_of(",\t") != std::string_view::npos;
}

class IdList {
 public:
  IdList(const std::string& path, const Axis& axis, const Axis& other, const Context& context)
      : file_(path == "-" ? "standard input" : path),
        ids_(find_ids(read_ids(path), axis, context)),
        axis_(axis),
        other_(other),
        context_(context) {}

  std::vector<std::int64_t> positions() && {
    std::vector<ListedId> unknown;
    for (const FoundId& listed : ids_) {
      if (!listed.is_known()) unknown.push_back(listed);
    }
    if (unknown.size() == 1 && is_header(unknown.front())) {
      notify(fmt::format("{}: line {}: skipped {} as a header, since no {} has that id", file_,
                         ids_.front().line, excerpt(ids_.front().id), axis_.noun));
      ids_.erase(ids_.begin());
    } else if (!unknown.empty()) {
      refuse_unknown(unknown);
    }
    return distinct_positions();
  }

 private:
  [[noreturn]] void fail(const ListedId& listed, ErrorCode code, const std::string& message) const {
    throw Error(code, file_, fmt::format("line {}: {}", listed.line, message), listed.line);
  }

  [[nodiscard]] bool heads_others(const ListedId& listed) const {
    return listed.line == ids_.front().line && ids_.size() > 1;
  }

  // A 0 above numbers, "gene" above "gene2", or an id of the other axis, may well be a wrong id.
  [[nodiscard]] bool is_header(const ListedId& unknown) const {
    if (!heads_others(unknown) || !is_title(unknown.id)) return false;
    const std::string& next = ids_[1].id;
    if (number_in(unknown.id) && number_in(next)) return false;
    if (next.starts_with(unknown.id) && !unknown.id.empty() && number_in(next.substr(unknown.id.size())))
      return false;
    return !other_.is_named() || !find_ids({unknown}, other_, context_).front().is_known();
  }

  [[noreturn]] void refuse_unknown(const std::vector<ListedId>& unknown) const {
    const ListedId& first = unknown.front();
    std::string message = fmt::format("no {} has the id {}", axis_.noun, excerpt(first.id));
    if (unknown.size() > 1) {
      message += fmt::format("\n  {} of the {} ids are unknown; the next is {}, on line {}", unknown.size(),
                             ids_.size(), excerpt(unknown[1].id), unknown[1].line);
    }
    message += "\n  hint: " + describe_ids();
    if (unknown.size() == ids_.size()) message += "\n  hint: ids are read from the file's first column";
    if (unknown.size() == 1 && heads_others(first))
      message += "\n  hint: if this line is a header, remove it, or start it with '# '";
    if (!axis_.is_named() && may_be_thousands(first.id))
      message += "\n  hint: a point may separate thousands, so write the number without one";
    const std::vector<FoundId> on_other = find_ids(unknown, other_, context_);
    const auto misplaced = std::ranges::find_if(on_other, &FoundId::is_known);
    if (misplaced != on_other.end()) {
      message += fmt::format(
          "\n  hint: {} is the id of a {}; use {}, or turn the matrix by adding or dropping --transpose",
          excerpt(misplaced->id), other_.noun, other_.option);
    }
    fail(first, ErrorCode::missing_key, message);
  }

  [[nodiscard]] std::string describe_ids() const {
    if (axis_.size == 0) return fmt::format("the matrix has no {}s", axis_.noun);
    if (!axis_.is_named()) return fmt::format("the {}s are numbered from 1 to {}", axis_.noun, axis_.size);
    return fmt::format("the {}s have ids such as {}", axis_.noun, excerpt(axis_.names.front()));
  }

  [[nodiscard]] std::vector<std::int64_t> distinct_positions() const {
    std::vector<std::int64_t> positions;
    std::unordered_map<std::int64_t, std::int64_t> lines(ids_.size());
    for (const FoundId& listed : ids_) {
      const std::int64_t position = positions.emplace_back(listed.position);
      if (listed.last_position != position) {
        fail(listed, ErrorCode::invalid_value,
             fmt::format("the id {} is ambiguous: the input gives it to {}s {} and {}", excerpt(listed.id),
                         axis_.noun, position + 1, listed.last_position + 1));
      }
      if (const auto [earlier, is_new] = lines.emplace(position, listed.line); !is_new) {
        fail(listed, ErrorCode::invalid_value,
             fmt::format("the id {} is repeated from line {}", excerpt(listed.id), earlier->second));
      }
    }
    return positions;
  }

  std::string file_;
  std::vector<FoundId> ids_;
  const Axis& axis_;
  const Axis& other_;
  const Context& context_;
};

}  // namespace

std::vector<std::int64_t> read_positions(const std::string& path, const Axis& axis, const Axis& other,
                                         const Context& context) {
  std::vector<std::int64_t> positions = IdList(path, axis, other, context).positions();
  if (positions.size() == 1 && is_one_row_of_columns(path))
    notify(fmt::format("{}: took one id, from the first column\n  hint: list ids one a line", path));
  return positions;
}

}  // namespace spotweld::cli
