#include "runtime/jobs/zarr_reading.h"

#include <algorithm>
#include <atomic>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>
#include <xxhash.h>

#include "ir/core/build.h"
#include "ir/core/graph.h"
#include "ir/data/leaves.h"
#include "runtime/graph/strings.h"
#include "runtime/io/zarr/reading/source.h"
#include "runtime/io/zarr/reading/strings.h"
#include "runtime/io/zarr/store/group.h"
#include "runtime/jobs/numpy_items.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;
using io::excerpt;
using io::fail;

Type type_of(const zarr::Field& field) {
  return field.form == zarr::Field::Form::number ? field.type : Type::string();
}

class ArrayInput final : public ir::DeferredInput {
 public:
  /// Only a folder has a snapshot.
  ArrayInput(zarr::Array array, zarr::Region region, const std::optional<std::string>& field,
             std::shared_ptr<zarr::Snapshot> snapshot)
      : array_(std::move(array)),
        region_(std::move(region)),
        field_(find_field(array_, field)),
        snapshot_(std::move(snapshot)) {}

  [[nodiscard]] Type type() const { return Type::vector(type_of(field_)); }
  [[nodiscard]] const std::shared_ptr<zarr::Snapshot>& snapshot() const { return snapshot_; }

  [[nodiscard]] std::optional<zarr::Snapshot::Version> version() const {
    if (snapshot_) return snapshot_->version();
    const zarr::Identity identity = array_.store->identity();
    return {{identity[1], identity[2], XXH3_64bits(array_.node.text.data(), array_.node.text.size())}};
  }

  void require(const zarr::Snapshot::Version& wanted) const {
    if (snapshot_) return snapshot_->require(wanted);
    is_outdated_ = version() != wanted;
  }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& evaluator) const override {
    if (snapshot_) snapshot_->check_readable();
    if (is_outdated_)
      fail(array_.name(),
           "a pickle holds only its path, and it has been changed since this lazy read was built",
           ErrorCode::io);
    if (type_of(field_).is_string())
      return runtime::string_vector(zarr::read_strings(array_, field_, region_, evaluator.run));
    if (region_.is_empty()) return ir::Vector(ir::Chunk::empty(type_of(field_)));
    return ir::vector_of(zarr::source_of(std::make_shared<zarr::Reader>(array_, field_, region_)));
  }

 private:
  zarr::Array array_;
  zarr::Region region_;
  zarr::Field field_;
  std::shared_ptr<zarr::Snapshot> snapshot_;
  mutable std::atomic<bool> is_outdated_ = false;
};

std::shared_ptr<const ArrayInput> input_at(const fs::path& path, const std::optional<std::string>& field,
                                           const std::vector<zarr::Subscript>& subscripts) {
  if (zarr::is_folder(path)) {
    const auto snapshot = zarr::Snapshot::take(zarr::FolderStore(path), subscripts);
    return std::make_shared<const ArrayInput>(snapshot->array(), snapshot->region(), field, snapshot);
  }
  const zarr::Array array = array_at(path);
  return std::make_shared<const ArrayInput>(
      array, zarr::resolve(array.name(), subscripts, array.metadata.shape), field, nullptr);
}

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

std::vector<const ArrayInput*> array_inputs_in(const ir::Expr& graph) {
  std::vector<const ArrayInput*> arrays;
  for (const ir::DeferredInput* deferred : deferred_inputs_in(graph)) {
    if (const auto* array = dynamic_cast<const ArrayInput*>(deferred)) arrays.push_back(array);
  }
  return arrays;
}

}  // namespace

std::shared_ptr<const zarr::FolderStore> store_at(const fs::path& path) {
  return std::make_shared<const zarr::FolderStore>(path);
}

fs::path group_at(const fs::path& path) {
  zarr::forget_metadata(path);
  zarr::load_group(path);
  return zarr::lasting_path(path);
}

zarr::Extents selected_shape(const fs::path& path, const std::vector<zarr::Subscript>& subscripts) {
  zarr::Extents shape = array_at(path).metadata.shape;
  if (subscripts.empty()) return shape;
  shape = zarr::resolve(path, subscripts, shape).counts;
  for (std::size_t axis = subscripts.size(); axis-- > 0;) {
    if (subscripts[axis].is_index) shape.erase(shape.begin() + axis);
  }
  return shape;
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

Type element_type_of(const zarr::Array& array, const std::optional<std::string>& field) {
  if (field || !array.metadata.is_structured()) return meaning_of(type_of(find_field(array, field)));
  std::vector<Type> types;
  std::vector<std::string> names;
  for (const zarr::Field& each : array.metadata.fields) {
    types.push_back(meaning_of(type_of(each)));
    names.push_back(each.name);
  }
  return Type::structure(std::move(types), std::move(names));
}

ir::Expr read_array(const fs::path& path, const std::optional<std::string>& field,
                    const std::vector<zarr::Subscript>& subscripts) {
  const std::shared_ptr<const ArrayInput> input = input_at(path, field, subscripts);
  return from_items(ir::input(std::shared_ptr<const ir::DeferredInput>(input), input->type()));
}

zarr::Reads reads_in(const ir::Expr& graph) {
  const std::vector<const ir::DeferredInput*> inputs = deferred_inputs_in(graph);
  zarr::Reads reads;
  if (inputs.empty()) return reads;
  ir::Exprs roots = {graph};
  for (const ir::DeferredInput* deferred : inputs) {
    if (const std::optional<ir::Exprs> operands = deferred->operands())
      roots.insert(roots.end(), operands->begin(), operands->end());
  }
  auto used = zarr::used_runs(ir::tuple(roots));
  for (const ir::DeferredInput* deferred : inputs) {
    if (const auto* reading = dynamic_cast<const ArrayInput*>(deferred);
        reading != nullptr && reading->snapshot())
      reads.push_back({reading->snapshot(), std::move(used[deferred])});
  }
  return reads;
}

ir::Expr repeatable(const ir::Expr& graph, runtime::Engine& engine) {
  const auto may_be_stream = [](const ir::DeferredInput* deferred) {
    return dynamic_cast<const ArrayInput*>(deferred) == nullptr && !deferred->operands();
  };
  return std::ranges::any_of(deferred_inputs_in(graph), may_be_stream)
             ? ir::input(engine.evaluate(graph), graph.type())
             : graph;
}

std::optional<std::vector<zarr::Snapshot::Version>> versions_read(const ir::Expr& graph) {
  std::vector<zarr::Snapshot::Version> versions;
  for (const ArrayInput* read : array_inputs_in(graph)) {
    const std::optional<zarr::Snapshot::Version> version = read->version();
    if (!version) return std::nullopt;
    versions.push_back(*version);
  }
  return versions;
}

void require_versions(const ir::Expr& graph, const std::vector<zarr::Snapshot::Version>& versions) {
  const std::vector<const ArrayInput*> reads = array_inputs_in(graph);
  if (reads.size() != versions.size()) {
    throw Error(ErrorCode::invalid_value, "require_store_versions",
                fmt::format("there are {} versions for {} reads", versions.size(), reads.size()));
  }
  for (std::size_t i = 0; i < reads.size(); ++i) reads[i]->require(versions[i]);
}

}  // namespace spotweld::jobs
