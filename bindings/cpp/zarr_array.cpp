// Opening, describing and reading an array.

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/zarr_access.h"
#include "ir/build.h"
#include "ir/graph.h"
#include "runtime/formats/zarr/source.h"
#include "runtime/formats/zarr/strings.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = formats::zarr;
using formats::excerpt;
using formats::fail;

zarr::Array load(const fs::path& path) { return zarr::load_array(detail::store_at(path)); }

Type type_of(const zarr::Field& field) {
  return field.form == zarr::Field::Form::number ? Type(field.kind) : Type::string();
}

const zarr::Field& find_field(const zarr::Array& array, const std::optional<std::string>& name) {
  const std::vector<zarr::Field>& fields = array.metadata.fields;
  if (!array.metadata.is_structured()) {
    if (name) fail(array.name(), "its type has no fields", ErrorCode::type_mismatch);
    return fields.front();
  }
  std::vector<std::string> names;
  for (const zarr::Field& field : fields) {
    if (field.name == name) return field;
    names.push_back(excerpt(field.name));
  }
  fail(array.name(),
       fmt::format("{}\n  hint: pick one of {} with field",
                   name ? "it has no field " + excerpt(*name) : "its type is structured",
                   fmt::join(names, ", ")),
       name ? ErrorCode::missing_key : ErrorCode::type_mismatch);
}

class Reading final : public ir::Promise {
 public:
  Reading(fs::path path, std::optional<std::string> field, std::vector<zarr::Subscript> subscripts,
          Type element)
      : path_(std::move(path)),
        field_(std::move(field)),
        subscripts_(std::move(subscripts)),
        element_(std::move(element)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }

  [[nodiscard]] ir::Value keep(const ir::Evaluator& evaluator) const override {
    const zarr::Array array = load(path_);
    const zarr::Field& field = find_field(array, field_);
    if (type_of(field) != element_) {
      fail(array.name(),
           fmt::format("it held {} when read was called, but now holds {}", element_.to_string(),
                       type_of(field).to_string()),
           ErrorCode::type_mismatch);
    }
    const zarr::Region region = zarr::resolve(array.name(), subscripts_, array.metadata.shape);
    if (element_.is_string()) {
      const std::vector<std::string> texts = zarr::read_strings(array, field, region, evaluator.run);
      return detail::unwrap(Value::strings(std::vector<std::string_view>(texts.begin(), texts.end())));
    }
    if (zarr::volume_of(region.counts) == 0) return ir::Vector(ir::Chunk::empty(element_));
    return ir::vector_of(zarr::source_of(std::make_shared<zarr::Reader>(array, field, region)));
  }

 private:
  fs::path path_;
  std::optional<std::string> field_;
  std::vector<zarr::Subscript> subscripts_;
  Type element_;
};

// A promise that does not name its operands may be a stream.
bool is_unsteady(const ir::Expr& graph, const fs::path& written) {
  bool found = false;
  ir::for_each_distinct_node(graph, [&](const ir::Expr& node) {
    const auto* input = node.as<ir::Input>();
    const ir::Promise* promise = input != nullptr ? input->value->promise() : nullptr;
    if (found || promise == nullptr) return;
    if (const auto* reading = dynamic_cast<const Reading*>(promise)) {
      std::error_code ignored;
      found = fs::equivalent(reading->path(), written, ignored);
    } else {
      const std::optional<ir::Exprs> operands = promise->operands();
      found = !operands || is_unsteady(ir::tuple(*operands), written);
    }
  });
  return found;
}

}  // namespace

std::shared_ptr<const zarr::Store> detail::store_at(const fs::path& path) {
  return std::make_shared<const zarr::FolderStore>(path);
}

std::vector<zarr::Subscript> detail::subscripts_of(const Selection& selection) {
  std::vector<zarr::Subscript> subscripts;
  for (const auto& axis : selection) {
    const auto* slice = std::get_if<Slice>(&axis);
    subscripts.push_back(slice != nullptr
                             ? zarr::Subscript{slice->start, slice->stop, slice->step}
                             : zarr::Subscript{.start = std::get<std::int64_t>(axis), .is_index = true});
  }
  return subscripts;
}

AnyLazy detail::repeatable(const AnyLazy& lazy, const fs::path& written, const Context& context) {
  return is_unsteady(unwrap(lazy), written) ? AnyLazy(context.evaluate(lazy)) : lazy;
}

ZarrArray::ZarrArray(fs::path path, ZarrMode mode) : path_(std::move(path)), mode_(mode) {}

ZarrArray open_zarr(const fs::path& path, ZarrMode mode) { return {load(path).name(), mode}; }

int ZarrArray::format() const { return load(path_).node.format; }

std::vector<std::int64_t> ZarrArray::shape(const Selection& selection) const {
  zarr::Extents shape = load(path_).metadata.shape;
  if (selection.empty()) return shape;
  shape = zarr::resolve(path_, detail::subscripts_of(selection), shape).counts;
  for (std::size_t axis = selection.size(); axis-- > 0;) {
    if (!std::holds_alternative<Slice>(selection[axis])) shape.erase(shape.begin() + axis);
  }
  return shape;
}

std::vector<std::int64_t> ZarrArray::chunks() const { return load(path_).metadata.chunks; }

std::vector<std::int64_t> ZarrArray::shards() const {
  const zarr::Metadata metadata = load(path_).metadata;
  return metadata.sharding ? metadata.files : zarr::Extents();
}

Type ZarrArray::type() const {
  const zarr::Array array = load(path_);
  if (field_ || !array.metadata.is_structured()) return type_of(find_field(array, field_));
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const zarr::Field& field : array.metadata.fields) {
    types.push_back(type_of(field));
    names.push_back(field.name);
  }
  return Type::structure(std::move(types), std::move(names));
}

std::string ZarrArray::attributes() const {
  const zarr::Array array = load(path_);
  return zarr::load_attributes(*array.store, array.node);
}

ZarrArray ZarrArray::field(const std::string& name) const {
  ZarrArray picked = *this;
  picked.field_ = find_field(load(path_), name).name;
  return picked;
}

AnyLazy ZarrArray::read(const Selection& selection) const {
  const zarr::Array array = load(path_);
  const Type element = type_of(find_field(array, field_));
  std::vector<zarr::Subscript> subscripts = detail::subscripts_of(selection);
  // A mistake in the selection is best reported where it is made.
  zarr::resolve(array.name(), subscripts, array.metadata.shape);
  const std::shared_ptr<const ir::Promise> reading =
      std::make_shared<const Reading>(path_, field_, std::move(subscripts), element);
  return detail::wrap(ir::input(reading, Type::vector(element)));
}

}  // namespace spotweld
