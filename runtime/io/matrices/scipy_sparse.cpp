#include "runtime/io/matrices/scipy_sparse.h"

#include <utility>

#include <fmt/core.h>

#include "runtime/io/matrices/coo_builder.h"
#include "runtime/system/file_error.h"

namespace spotweld::io {
namespace {

struct Axis {
  std::string_view name;
  std::int64_t extent = 0;
};

DenseArray read_vector(const NpzReader& archive, const std::string& member) {
  NpzMember value = archive.read(member);
  auto* const array = std::get_if<DenseArray>(&value);
  if (!array || array->shape.size() != 1)
    fail(archive.name(), fmt::format("'{}' is not a vector of numbers", member));
  return std::move(*array);
}

// A member that is a vector of any integer type.
class Integers {
 public:
  Integers(const NpzReader& archive, const std::string& member) : array_(read_vector(archive, member)) {
    if (is_integer(array_.kind)) return;
    fail(archive.name(), fmt::format("'{}' holds {}, not integers", member, name_of(array_.kind)));
  }

  std::int64_t size() const { return array_.shape.front(); }

  // A u64 from 2^63 up comes out negative, which every caller refuses.
  std::int64_t operator[](std::int64_t index) const {
    return dispatch(array_.kind, [&]<class T>(T) {
      return static_cast<std::int64_t>(static_cast<const T*>(array_.data.get())[index]);
    });
  }

 private:
  DenseArray array_;
};

Integers read_positions(const NpzReader& archive, const std::string& member, Axis axis,
                        std::int64_t entry_count) {
  Integers positions(archive, member);
  if (positions.size() != entry_count) {
    fail(archive.name(),
         fmt::format("'{}' has {} elements, but 'data' has {}", member, positions.size(), entry_count));
  }
  for (std::int64_t entry = 0; entry < entry_count; ++entry) {
    const std::int64_t position = positions[entry];
    if (position >= 0 && position < axis.extent) continue;
    throw Error(ErrorCode::out_of_range, archive.name(),
                fmt::format("entry {} has {} {}, outside 0..{}", entry, axis.name, position, axis.extent - 1),
                entry);
  }
  return positions;
}

Integers read_offsets(const NpzReader& archive, Axis major, std::int64_t entry_count) {
  Integers offsets(archive, "indptr");
  if (offsets.size() - 1 != major.extent) {
    fail(archive.name(), fmt::format("'indptr' has {} elements, but needs one more than the {} {}s",
                                     offsets.size(), major.extent, major.name));
  }
  if (offsets[0] != 0 || offsets[major.extent] != entry_count) {
    fail(archive.name(), fmt::format("'indptr' runs from {} to {}, but must run from 0 to {}", offsets[0],
                                     offsets[major.extent], entry_count));
  }
  for (std::int64_t line = 0; line < major.extent; ++line) {
    if (offsets[line] <= offsets[line + 1]) continue;
    fail(archive.name(), fmt::format("'indptr' decreases at {} {}", major.name, line));
  }
  return offsets;
}

CooBuilder read_compressed(const NpzReader& archive, Axis rows, Axis columns, std::int64_t entry_count,
                           bool by_row) {
  const Integers offsets = read_offsets(archive, by_row ? rows : columns, entry_count);
  const Integers indices = read_positions(archive, "indices", by_row ? columns : rows, entry_count);
  CooBuilder positions(rows.extent, columns.extent);
  std::int64_t line = 0;
  for (std::int64_t entry = 0; entry < entry_count; ++entry) {
    while (offsets[line + 1] <= entry) ++line;
    positions.append(by_row ? Position{line, indices[entry]} : Position{indices[entry], line});
  }
  return positions;
}

CooBuilder read_coordinates(const NpzReader& archive, Axis rows, Axis columns, std::int64_t entry_count) {
  const Integers row = read_positions(archive, "row", rows, entry_count);
  const Integers column = read_positions(archive, "col", columns, entry_count);
  CooBuilder positions(rows.extent, columns.extent);
  for (std::int64_t entry = 0; entry < entry_count; ++entry) positions.append({row[entry], column[entry]});
  return positions;
}

std::string read_format(const NpzReader& archive) {
  if (!archive.contains("format")) {
    fail(archive.name(),
         "the archive has no member 'format', so it is not a sparse matrix\n"
         "  hint: save a sparse matrix with scipy.sparse.save_npz, and a dense one with numpy.save");
  }
  const NpzMember member = archive.read("format");
  const auto* const format = std::get_if<std::string>(&member);
  if (!format) fail(archive.name(), "'format' is not a single string");
  if (*format == "csr" || *format == "csc" || *format == "coo") return *format;
  fail(
      archive.name(),
      fmt::format("the sparse format {} is not supported\n  hint: convert it with tocsr()", excerpt(*format)),
      ErrorCode::unsupported);
}

std::pair<Axis, Axis> read_shape(const NpzReader& archive) {
  const Integers shape(archive, "shape");
  if (shape.size() != 2)
    fail(archive.name(), fmt::format("a matrix has 2 dimensions, but this has {}", shape.size()));
  if (shape[0] < 0 || shape[1] < 0)
    fail(archive.name(), fmt::format("the shape {} x {} is negative", shape[0], shape[1]));
  return {{"row", shape[0]}, {"column", shape[1]}};
}

// Ids that are integers, such as Entrez gene ids, become their digits.
std::vector<std::string> spell_ids(const NpzReader& archive, const std::string& member) {
  NpzMember value = archive.read(member);
  if (auto* const strings = std::get_if<std::vector<std::string>>(&value)) return std::move(*strings);
  const auto* const array = std::get_if<DenseArray>(&value);
  // NumPy makes an empty list float64.
  if (!array || array->shape.size() != 1 || (!is_integer(array->kind) && array->shape.front() > 0)) {
    fail(archive.name(), fmt::format("'{}' is not a list of strings or integers", member));
  }
  std::vector<std::string> ids;
  dispatch(array->kind, [&]<class T>(T) {
    const std::span numbers(static_cast<const T*>(array->data.get()), array->shape.front());
    for (const T number : numbers) ids.push_back(std::to_string(number));
  });
  return ids;
}

std::vector<std::string> read_axis_ids(const NpzReader& archive, const std::string& member, Axis axis) {
  if (!archive.contains(member)) return {};
  std::vector<std::string> ids = spell_ids(archive, member);
  if (ids.empty() || std::ssize(ids) == axis.extent) return ids;
  fail(archive.name(), fmt::format("'{}' lists {} ids, but the matrix has {} {}s", member, ids.size(),
                                   axis.extent, axis.name));
}

}  // namespace

CooMatrix read_scipy_sparse(const NpzReader& archive) {
  const std::string format = read_format(archive);
  const auto [rows, columns] = read_shape(archive);
  DenseArray values = read_vector(archive, "data");
  const std::int64_t entry_count = values.shape.front();
  CooBuilder positions = format == "coo"
                             ? read_coordinates(archive, rows, columns, entry_count)
                             : read_compressed(archive, rows, columns, entry_count, format == "csr");
  CooMatrix matrix = std::move(positions).finish(std::move(values));
  matrix.row_ids = read_axis_ids(archive, "row_ids", rows);
  matrix.column_ids = read_axis_ids(archive, "column_ids", columns);
  return matrix;
}

}  // namespace spotweld::io
