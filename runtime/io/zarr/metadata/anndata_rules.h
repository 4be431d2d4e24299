#pragma once

// What an AnnData store may hold where. anndata refuses to open a whole store for one member that does not
// fit.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/io/zarr/metadata/metadata.h"

namespace spotweld::io::zarr {

/// An array or a group that is to be stored, in AnnData's terms.
struct Element {
  /// A `mapping` is a plain group. An `encoded` group says for itself what it is, such as a data frame.
  enum class Kind : std::uint8_t { array, matrix, mapping, encoded };

  Kind kind = Kind::array;
  int format = 3;
  std::vector<std::optional<std::int64_t>> shape;  ///< With nothing for an extent that is not known yet.
  /// The text of the JSON object that the user gave. A matrix that is written whole has none.
  std::optional<std::string> attributes;

  /// Whether it is a group, other than a matrix.
  [[nodiscard]] bool is_group() const { return kind == Kind::mapping || kind == Kind::encoded; }

  static Element array(int format, const Extents& shape, const std::string& attributes = "{}") {
    return {Kind::array, format, {shape.begin(), shape.end()}, attributes};
  }
  /// `attributes` is the text of a JSON object.
  static Element group(int format, const std::string& attributes);
};

/// Throws if `element` at `target`, by any path that leads there, would replace an AnnData store or leave one
/// invalid.
void check_place_in_anndata(const std::filesystem::path& target, const Element& element);
/// Throws if a new shape would turn a valid AnnData store into an invalid one.
void check_reshaping_in_anndata(const Array& array, const Extents& shape);

/// The attributes for a new array or group at `target`. In an AnnData store, those say what it
/// is.
std::string with_anndata_encoding(const std::filesystem::path& target, NodeKind kind,
                                  const std::string& attributes);

}  // namespace spotweld::io::zarr
