#include "id_list.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <unordered_map>

#include <fmt/core.h>

#include <spotweld/error.h>
#include <spotweld/formats.h>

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

/// Finds ids on one axis.
class IdFinder {
 public:
  explicit IdFinder(const Axis& axis) : axis_(axis) {
    positions_.reserve(axis.names.size());
    for (std::int64_t position = 0; position < std::ssize(axis.names); ++position) {
      const std::string_view name = axis.names[position];
      if (!positions_.emplace(name, position).second) second_positions_.emplace(name, position);
    }
  }

  [[nodiscard]] std::optional<std::int64_t> find(std::string_view id) const {
    return axis_.is_named() ? look_up(positions_, id) : find_number(id);
  }

  /// Where the axis has this name again.
  [[nodiscard]] std::optional<std::int64_t> find_second(std::string_view id) const {
    return look_up(second_positions_, id);
  }

 private:
  using Positions = std::unordered_map<std::string_view, std::int64_t>;

  static std::optional<std::int64_t> look_up(const Positions& positions, std::string_view name) {
    const auto found = positions.find(name);
    return found == positions.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::optional<std::int64_t> find_number(std::string_view id) const {
    const char* const end = id.data() + id.size();
    std::int64_t number = 0;
    if (std::from_chars(id.data(), end, number).ptr != end) {
      const double real = number_in(id).value_or(0);
      if (real != std::floor(real) || std::abs(real) >= 0x1p53 || may_be_thousands(id)) return std::nullopt;
      number = static_cast<std::int64_t>(real);
    }
    return number >= 1 && number <= axis_.size ? std::optional(number - 1) : std::nullopt;
  }

  const Axis& axis_;
  Positions positions_;
  Positions second_positions_;
};

class IdList {
 public:
  IdList(const std::string& path, const Axis& axis, const Axis& other)
      : file_(path == "-" ? "standard input" : path),
        ids_(read_ids(path)),
        axis_(axis),
        other_(other),
        finder_(axis) {}

  std::vector<std::int64_t> positions() && {
    std::vector<ListedId> unknown;
    for (const ListedId& listed : ids_) {
      if (!finder_.find(listed.id)) unknown.push_back(listed);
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

  // A number out of range, or an id of the other axis, is a wrong id. Skipping it would hide the mistake.
  [[nodiscard]] bool is_header(const ListedId& unknown) const {
    if (unknown.line != ids_.front().line || ids_.size() == 1) return false;
    if (!axis_.is_named() && number_in(unknown.id)) return false;
    return !other_.is_named() || !IdFinder(other_).find(unknown.id);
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
    if (!axis_.is_named() && may_be_thousands(first.id))
      message += "\n  hint: a point may separate thousands, so write the number without one";
    const IdFinder on_other(other_);
    const auto misplaced = std::ranges::find_if(
        unknown, [&](const ListedId& listed) { return on_other.find(listed.id).has_value(); });
    if (misplaced != unknown.end()) {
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
    for (const ListedId& listed : ids_) {
      const std::int64_t position = positions.emplace_back(finder_.find(listed.id).value());
      if (const auto second = finder_.find_second(listed.id)) {
        fail(listed, ErrorCode::invalid_value,
             fmt::format("the id {} is ambiguous: the input gives it to {}s {} and {}", excerpt(listed.id),
                         axis_.noun, position + 1, *second + 1));
      }
      if (const auto [earlier, is_new] = lines.emplace(position, listed.line); !is_new) {
        fail(listed, ErrorCode::invalid_value,
             fmt::format("the id {} is repeated from line {}", excerpt(listed.id), earlier->second));
      }
    }
    return positions;
  }

  std::string file_;
  std::vector<ListedId> ids_;
  const Axis& axis_;
  const Axis& other_;
  IdFinder finder_;
};

}  // namespace

std::vector<std::int64_t> read_positions(const std::string& path, const Axis& axis, const Axis& other) {
  return IdList(path, axis, other).positions();
}

}  // namespace spotweld::cli
