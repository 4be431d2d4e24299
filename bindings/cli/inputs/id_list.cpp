#include "bindings/cli/inputs/id_list.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/id_list.h>
#include <spotweld/reindex.h>
#include <spotweld/sequences.h>

#include "bindings/cli/terminal/console.h"

namespace spotweld::cli {
namespace {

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

std::string_view without_last_digits(std::string_view id) {
  return id.substr(0, id.find_last_not_of("0123456789") + 1);
}

/// An id, and the first and the last position that have it on an axis, or -1.
struct FoundId : ListedId {
  std::int64_t position = -1;
  std::int64_t last_position = -1;

  [[nodiscard]] bool is_known() const { return position >= 0; }
};

/// R writes 100000 as 1e+05, and NumPy and spreadsheets write integers as floats.
std::int64_t numbered_position(std::string_view id, std::int64_t count) {
  if (id.starts_with('+')) id.remove_prefix(1);
  const char* const end = id.data() + id.size();
  std::int64_t number = 0;
  if (std::from_chars(id.data(), end, number).ptr != end) {
    double real = 0;
    if (std::from_chars(id.data(), end, real).ptr != end || may_be_thousands(id)) return -1;
    if (real != std::floor(real) || std::abs(real) >= 0x1p53) return -1;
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

class IdMatcher {
 public:
  IdMatcher(const IdSource& source, const Axis& axis, const Axis& other, const Context& context)
      : file_(source.path == "-" ? "standard input" : source.path.value()),
        has_field_(source.field.has_value()),
        axis_(axis),
        other_(other),
        context_(context) {
    IdList list = read_id_list(source.path.value(), source.field);
    ids_ = find_ids(list.ids, axis, context);
    first_row_ = std::move(list.first_row);
  }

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
    } else if (ids_.size() == 1 && has_other_columns()) {
      notify(fmt::format("{}: took one id, from the first column\n  hint: list ids one a line", file_));
    }
    return distinct_positions();
  }

 private:
  [[noreturn]] void fail(const ListedId& listed, ErrorCode code, const std::string& message) const {
    throw Error(code, file_, fmt::format("line {}: {}", listed.line, message), listed.line);
  }

  [[nodiscard]] bool heads_others(const ListedId& listed) const {
    return !has_field_ && listed.line == ids_.front().line && ids_.size() > 1;
  }

  [[nodiscard]] bool has_other_columns() const {
    return !has_field_ && std::any_of(first_row_.begin() + 1, first_row_.end(),
                                      [](const auto& field) { return !field.empty(); });
  }

  // A 0 among numbers, "gene" above "gene2", or an id of the other axis, may well be a wrong id.
  [[nodiscard]] bool is_header(const ListedId& unknown) const {
    if (!heads_others(unknown) || !is_title(unknown.id)) return false;
    // Under an empty header, numbers are a data frame's own index.
    if (!axis_.is_named() && without_last_digits(unknown.id).empty()) return false;
    if (without_last_digits(unknown.id) == without_last_digits(ids_[1].id)) return false;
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
    if (heads_others(first) && has_other_columns()) {
      message += fmt::format(
          "\n  hint: ids are read from the file's first column; if line {} is a header, name theirs with {}",
          first.line, axis_.field_option);
    } else if (heads_others(first)) {
      message += fmt::format("\n  hint: if this line is a header, give it to {}, or start it with '# '",
                             axis_.field_option);
    }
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
  bool has_field_;  ///< Whether the user has named the column.
  std::vector<FoundId> ids_;
  std::vector<std::string> first_row_;
  const Axis& axis_;
  const Axis& other_;
  const Context& context_;
};

}  // namespace

std::vector<std::int64_t> read_positions(const IdSource& source, const Axis& axis, const Axis& other,
                                         const Context& context) {
  return IdMatcher(source, axis, other, context).positions();
}

}  // namespace spotweld::cli
