// Opening, describing and reading an array.

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "bindings/cpp/access.h"
#include "bindings/cpp/files/numpy_items.h"
#include "bindings/cpp/files/zarr_access.h"
#include "ir/core/build.h"
#include "ir/core/graph.h"
#include "ir/data/leaves.h"
#include "runtime/io/zarr/reading/source.h"
#include "runtime/io/zarr/reading/strings.h"

namespace spotweld {
namespace {

namespace fs = std::filesystem;
namespace zarr = io::zarr;
using io::excerpt;
using io::fail;

zarr::Array load(const fs::path& path) { return zarr::load_array(detail::store_at(path)); }

Type type_of(const zarr::Field& field) {
  return field.form == zarr::Field::Form::number ? field.type : Type::string();
}

Type meaning_of(const zarr::Field& field) { return detail::meaning_of(type_of(field)); }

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

class Reading final : public ir::DeferredInput {
 public:
  Reading(std::shared_ptr<zarr::Snapshot> snapshot, zarr::Field field)
      : snapshot_(std::move(snapshot)), field_(std::move(field)) {}

  [[nodiscard]] const std::shared_ptr<zarr::Snapshot>& snapshot() const { return snapshot_; }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    snapshot_->check_readable();
    const zarr::Region& region = snapshot_->region();
    if (type_of(field_).is_string()) {
      const std::vector<std::string> texts =
          zarr::read_strings(snapshot_->array(), field_, region, evaluator.run);
      return detail::unwrap(Value::strings(std::vector<std::string_view>(texts.begin(), texts.end())));
    }
    if (region.is_empty()) return ir::Vector(ir::Chunk::empty(type_of(field_)));
    return ir::vector_of(zarr::source_of(std::make_shared<zarr::Reader>(snapshot_->array(), field_, region)));
  }

 private:
  std::shared_ptr<zarr::Snapshot> snapshot_;
  zarr::Field field_;
};

// Those that `graph` reads, and those that they are made from, each once.
std::vector<const ir::DeferredInput*> deferred_inputs_in(const ir::Expr& graph) {
  std::vector<const ir::DeferredInput*> inputs;
  std::unordered_set<const ir::DeferredInput*> seen;
  const auto add = [&](const ir::Expr& node) {
    const auto* input = node.as<ir::Input>();
    const ir::DeferredInput* deferred = input != nullptr ? input->value->deferred() : nullptr;
    if (deferred != nullptr && seen.insert(deferred).second) inputs.push_back(deferred);
  };
  ir::for_each_distinct_node(graph, add);
  for (std::size_t next = 0; next < inputs.size();) {
    if (const std::optional<ir::Exprs> operands = inputs[next++]->operands())
      ir::for_each_distinct_node(ir::tuple(*operands), add);
  }
  return inputs;
}

}  // namespace

std::shared_ptr<const zarr::FolderStore> detail::store_at(const fs::path& path) {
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

zarr::Reads detail::reads_in(const AnyLazy& lazy) {
  const std::vector<const ir::DeferredInput*> inputs = deferred_inputs_in(unwrap(lazy));
  zarr::Reads reads;
  if (inputs.empty()) return reads;
  ir::Exprs roots = {unwrap(lazy)};
  for (const ir::DeferredInput* deferred : inputs) {
    if (const std::optional<ir::Exprs> operands = deferred->operands())
      roots.insert(roots.end(), operands->begin(), operands->end());
  }
  auto used = zarr::used_runs(ir::tuple(roots));
  for (const ir::DeferredInput* deferred : inputs) {
    if (const auto* reading = dynamic_cast<const Reading*>(deferred))
      reads.push_back({reading->snapshot(), std::move(used[deferred])});
  }
  return reads;
}

AnyLazy detail::repeatable(const AnyLazy& lazy, const Context& context) {
  const auto may_be_stream = [](const ir::DeferredInput* deferred) {
    return dynamic_cast<const Reading*>(deferred) == nullptr && !deferred->operands();
  };
  return std::ranges::any_of(deferred_inputs_in(unwrap(lazy)), may_be_stream)
             ? AnyLazy(context.evaluate(lazy))
             : lazy;
}

std::optional<detail::StoreVersions> detail::store_versions(const AnyLazy& lazy) {
  StoreVersions versions;
  for (const zarr::Read& read : reads_in(lazy)) {
    const std::optional<zarr::Snapshot::Version> version = read.snapshot->version();
    if (!version) return std::nullopt;
    versions.push_back(*version);
  }
  return versions;
}

void detail::require_store_versions(const AnyLazy& lazy, const StoreVersions& versions) {
  const zarr::Reads reads = reads_in(lazy);
  if (reads.size() != versions.size()) {
    throw Error(ErrorCode::invalid_value, "require_store_versions",
                fmt::format("there are {} versions for {} reads", versions.size(), reads.size()));
  }
  for (std::size_t i = 0; i < reads.size(); ++i) reads[i].snapshot->require(versions[i]);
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
  if (field_ || !array.metadata.is_structured()) return meaning_of(find_field(array, field_));
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const zarr::Field& field : array.metadata.fields) {
    types.push_back(meaning_of(field));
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
  const auto snapshot = zarr::Snapshot::take(zarr::FolderStore(path_), detail::subscripts_of(selection));
  const zarr::Array array = snapshot->array();
  const zarr::Field& field = find_field(array, field_);
  const std::shared_ptr<const ir::DeferredInput> reading = std::make_shared<const Reading>(snapshot, field);
  return detail::from_items(detail::wrap(ir::input(reading, Type::vector(type_of(field)))));
}

}  // namespace spotweld
