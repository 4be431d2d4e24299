#include "runtime/jobs/anndata/encoding.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "ir/interpreter/watch.h"
#include "ir/ops/basic/nulls.h"
#include "ir/ops/scalar/conversion.h"
#include "ir/ops/sequence/sequences.h"
#include "ir/ops/sparse/index_width.h"
#include "ir/ops/sparse/matrix.h"
#include "ir/ops/sparse/matrix_layout.h"
#include "runtime/graph/inputs.h"
#include "runtime/io/zarr/metadata/anndata.h"
#include "runtime/io/zarr/store/location.h"
#include "runtime/jobs/anndata/comparison.h"
#include "runtime/jobs/anndata/containers/chunk_buffer.h"
#include "runtime/jobs/anndata/graphs.h"
#include "runtime/jobs/anndata/picking.h"
#include "runtime/jobs/anndata/preparation.h"
#include "runtime/jobs/zarr_writing.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

using ir::Expr;
using Kind = Element::Kind;
namespace ops = ir::ops;

Json encoded_as(std::string_view encoding, const char* version) {
  return {{zarr::kEncoding, encoding}, {zarr::kEncodingVersion, version}};
}

Element mapped(Element element, const ir::UnaryFunction& function) {
  for (Block& block : element.blocks) block = {ops::map(graph_of(block), function), block.picked_shape()};
  return element;
}

// NumPy has no nulls, but for NaN.
Expr or_nan(const Expr& value) {
  const Type& type = value.type().non_null();
  const Expr nan = ops::convert(ir::literal(std::numeric_limits<float>::quiet_NaN()), type);
  return ir::if_else(ops::is_valid(value), ops::payload(value), nan);
}

Expr with_columns_as(ScalarKind kind, const Expr& matrix) {
  const Expr rows = ops::rows_of("write_anndata", matrix);
  if (ops::column_kind(matrix.type()) == kind) return rows;
  return ops::map(rows, [&](const Expr& row) {
    return ops::map(row, [&](const Expr& entry) { return ir::tuple({ir::cast(kind, entry[0]), entry[1]}); });
  });
}

class Encoder {
 public:
  Encoder(HierarchyWriter& writer, std::string name, runtime::Engine& engine)
      : writer_(writer), name_(std::move(name)), engine_(engine) {}

  void write_root(const Element& root) {
    write_members("", root.members, encoded_as("anndata", "0.1.0"));
    writer_.commit(graphs_in(root));
  }

 private:
  void write_members(const std::string& path, const std::vector<Member>& members, const Json& attributes) {
    writer_.add_group(path, attributes);
    // A column's name may have slashes, and then lies in groups of its own.
    std::set<std::string> groups;
    const std::string prefix = path.empty() ? path : path + '/';
    for (const auto& [name, element] : members) {
      for (std::size_t slash = name.find('/'); slash != std::string::npos;
           slash = name.find('/', slash + 1)) {
        if (groups.insert(name.substr(0, slash)).second)
          writer_.add_group(prefix + name.substr(0, slash), Json::object());
      }
      write_element(prefix + name, element);
    }
  }

  void write_element(const std::string& path, const Element& element) {
    ir::poll();
    switch (element.readable().kind) {
      case Kind::array:
        return write_array(path, element);
      case Kind::sparse:
        return write_sparse(path, element);
      case Kind::categorical:
        return write_categorical(path, element);
      case Kind::table:
        return write_table(path, element);
      case Kind::records:
        return write_records(path, element);
      case Kind::mapping:
        return write_members(path, element.members,
                             element.attributes.empty() ? encoded_as(path == kRaw ? "raw" : "dict", "0.1.0")
                                                        : Json::parse(element.attributes));
      default:
        return writer_.add_items(path, {}, {}, encoded_as("null", "0.1.0"));
    }
  }

  void check_length(const std::string& path, std::int64_t found, std::int64_t wanted,
                    const char* noun) const {
    if (found != wanted)
      io::fail(name_ + '/' + path, fmt::format("it has {} {}, but needs {}", found, noun, wanted));
  }

  Items items_of(const std::string& path, const std::string& field, const Element& array) const {
    const ir::Chunk values = engine_.evaluate(blocks_graph(array)).vector().chunks().front();
    check_length(path, values.length, zarr::volume_of(array.shape), "elements");
    return {field, array.item_type(), values};
  }

  void write_array(const std::string& path, const Element& array) {
    const Type& type = array.item_type();
    if (type.is_nullable()) return write_nullable(path, array);
    const bool is_single = array.shape.empty();
    const Json attributes = encoded_as(
        type.is_string() ? (is_single ? "string" : "string-array") : (is_single ? "numeric-scalar" : "array"),
        "0.2.0");
    if (type.is_string() || is_single || zarr::volume_of(array.shape) == 0)
      return writer_.add_items(path, array.shape, {items_of(path, "", array)}, attributes);
    ChunkBuffer buffer(writer_, path, type, {array.shape.begin() + 1, array.shape.end()}, attributes,
                       engine_);
    for (const Block& block : array.blocks) {
      engine_.evaluate_in_parts(graph_of(block), {buffer.batch_length(), [&](const ir::Vector& part) {
                                                    for (const ir::Chunk& chunk : part.chunks())
                                                      buffer.add(bytes_in(chunk));
                                                  }});
    }
    check_length(path, buffer.length(), zarr::volume_of(array.shape), "elements");
    buffer.finish();
  }

  void write_nullable(const std::string& path, const Element& array) {
    const Type& type = array.item_type().non_null();
    if (type.is(LogicalKind::f16) || (type.is_scalar() && is_float(type.scalar())))
      return write_array(path, mapped(array, or_nan));
    // pandas has masks only for one axis, and anndata before 0.11 has none for strings.
    if (array.shape.size() != 1 || type.is_string()) {
      if (engine_.evaluate(ops::count_if(blocks_graph(array), ops::is_null)).integer() == 0)
        return write_array(path, mapped(array, ops::payload));
      if (array.shape.empty()) return write_element(path, Element());
      if (array.shape.size() > 1)
        io::fail(name_ + '/' + path,
                 "it has nulls, which an array of several axes cannot store\n  hint: cast it to floats");
    }
    const auto or_zero = [&](const Expr& value) {
      return ir::if_else(ops::is_valid(value), ops::payload(value), ops::zero_of(type));
    };
    const char* const encoding = type.is_string()              ? "nullable-string-array"
                                 : type == ScalarKind::boolean ? "nullable-boolean"
                                                               : "nullable-integer";
    write_members(path, {{"values", mapped(array, or_zero)}, {"mask", mapped(array, ops::is_null)}},
                  encoded_as(encoding, "0.1.0"));
  }

  void write_categorical(const std::string& path, const Element& categorical) {
    const std::int64_t count = categorical.labels().shape[0];
    const ScalarKind kind = count < 127 ? ScalarKind::i8 : count < 32767 ? ScalarKind::i16 : ScalarKind::i32;
    const Element codes = mapped(Element::of(codes_of(categorical), categorical.shape),
                                 [&](const Expr& code) { return ir::cast(kind, code); });
    Json attributes = encoded_as("categorical", "0.2.0");
    attributes["ordered"] = categorical.is_ordered;
    write_members(path, {{"categories", mapped(categorical.labels(), ops::payload)}, {"codes", codes}},
                  attributes);
  }

  void write_table(const std::string& path, const Element& table) {
    std::vector<Member> members = table.named();
    Json attributes = encoded_as("dataframe", "0.2.0");
    Json& order = attributes["column-order"] = Json::array();
    for (const Member& column : members) order.push_back(column.name);
    // An index may also be a column. If that has since been replaced, the index loses its name.
    std::string index = table.members.front().name;
    if (const Element* twin = table.find(index);
        twin != nullptr && !are_same(*twin, table.labels(), engine_)) {
      for (index = kUnnamedIndex; table.find(index) != nullptr;) index += '_';
    }
    if (table.find(index) == nullptr) members.push_back({index, table.labels()});
    attributes["_index"] = index;
    write_members(path, members, attributes);
  }

  void write_records(const std::string& path, const Element& records) {
    std::vector<Items> fields;
    for (const auto& [name, field] : records.members) fields.push_back(items_of(path, name, field));
    writer_.add_items(path, records.shape, fields, encoded_as("rec-array", "0.2.0"));
  }

  void write_sparse(const std::string& path, const Element& matrix) {
    const Expr whole = blocks_graph(matrix);
    const std::optional<Expr> columns = ops::stored_columns(whole);
    const bool is_by_columns = columns.has_value();
    const std::int64_t width = matrix.shape[is_by_columns ? 0 : 1];
    writer_.add_group(path,
                      Json::parse(zarr::sparse_attributes(matrix.shape[0], matrix.shape[1], is_by_columns)));
    const ScalarKind index_kind = ops::index_kind_for(std::max(matrix.shape[0], matrix.shape[1]));
    ChunkBuffer indices(writer_, path + "/indices", index_kind, {}, Json::object(), engine_);
    ChunkBuffer data(writer_, path + "/data", matrix.item_type(), {}, Json::object(), engine_);
    const auto offsets = std::make_shared<std::vector<std::int64_t>>(1);
    const auto add_rows = [&](const ir::Vector& part) {
      for (const ir::Chunk& rows : part.chunks()) {
        const std::int64_t first = rows.offset(0);
        for (std::int64_t row = 1; row <= rows.length; ++row)
          offsets->push_back(data.length() + rows.offset(row) - first);
        const ir::Chunk entries = rows.children[0].slice(first, rows.offset(rows.length) - first);
        const auto packed = [&](std::size_t field, ScalarKind kind) {
          return packed_scalars(cast_each(kind, entries.children[field]), engine_);
        };
        indices.add(bytes_in(packed(0, index_kind)));
        data.add(bytes_in(packed(1, matrix.item_type().scalar())));
      }
    };
    for (const Expr& part : ops::stacked_parts(columns.value_or(whole)))
      engine_.evaluate_in_parts(with_columns_as(index_kind, part), {rows_per_part(width), add_rows});
    check_length(path, std::ssize(*offsets) - 1, matrix.shape[is_by_columns ? 1 : 0], "rows");
    indices.finish();
    data.finish();

    const ScalarKind offset_kind = std::max(index_kind, ops::index_kind_for(data.length()));
    ChunkBuffer indptr(writer_, path + "/indptr", offset_kind, {}, Json::object(), engine_);
    indptr.add(
        bytes_in(packed_scalars(cast_each(offset_kind, runtime::view_of(*offsets, offsets)), engine_)));
    indptr.finish();
  }

  static Expr cast_each(ScalarKind kind, const ir::Chunk& numbers) {
    const Expr all = ir::input(ir::Vector(numbers), Type::vector(numbers.column.kind));
    return numbers.column.kind == kind
               ? all
               : ops::map(all, [&](const Expr& number) { return ir::cast(kind, number); });
  }

  // The rows' lengths are not known beforehand, so even full ones must fit.
  [[nodiscard]] std::int64_t rows_per_part(std::int64_t width) const {
    constexpr std::int64_t kCellsAtOnce = 1 << 23;
    const std::int64_t cells = std::min(kCellsAtOnce, workers_of(engine_).most_bytes / 8);
    return std::clamp<std::int64_t>(cells / std::max<std::int64_t>(width, 1), 1, 4096);
  }

  HierarchyWriter& writer_;
  std::string name_;
  runtime::Engine& engine_;
};

}  // namespace

bool names_hdf5(const std::filesystem::path& path) {
  std::string end = (path.has_filename() ? path : path.parent_path()).extension();
  for (char& letter : end) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (zarr::is_url(path)) io::fail("write_anndata", "a URL can only be read", ErrorCode::unsupported);
  if (end != ".h5ad" && end != ".zarr")
    io::fail(path, "the name must end in .h5ad or .zarr, which says what to write");
  return end == ".h5ad";
}

void write(const Destination& destination, const Element& root, runtime::Engine& engine) {
  check_storable(root, destination.path);
  const std::unique_ptr<HierarchyWriter> writer =
      names_hdf5(destination.path) ? create_hdf5(destination, engine) : create_zarr(destination, engine);
  Encoder(*writer, destination.path, engine).write_root(without_unused_categories(root, engine));
}

}  // namespace spotweld::jobs::anndata
