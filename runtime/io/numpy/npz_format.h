#pragma once

// Spotweld's own .npz files, which name their format and its version in two members.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "runtime/io/numpy/npz_reader.h"

namespace spotweld::io {

struct NpzFormat {
  /// Fails unless `archive` has this format and version.
  void check(const NpzReader& archive) const;
  /// The two members, for a new file.
  [[nodiscard]] std::map<std::string, NpzMember> members() const;

  std::string_view name;
  std::int64_t version;
  std::string_view contents;  ///< What errors call them.
};

/// These fail if the member is absent, or holds something else.
[[nodiscard]] DenseArray read_numbers(const NpzReader& archive, std::string_view member);
[[nodiscard]] std::int64_t read_integer(const NpzReader& archive, std::string_view member);

[[nodiscard]] NpzMember integer_member(std::int64_t number);

}  // namespace spotweld::io
