#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "ir/data/leaves.h"
#include "runtime/graph/inputs.h"
#include "runtime/graph/strings.h"
#include "runtime/io/hdf5/source.h"
#include "runtime/io/hdf5/writer.h"
#include "runtime/jobs/anndata/containers/hierarchy.h"
#include "runtime/jobs/zarr_writing.h"

namespace spotweld::jobs::anndata {
namespace {

namespace hdf5 = io::hdf5;

class DatasetInput final : public ir::DeferredInput {
 public:
  DatasetInput(hdf5::Object dataset, std::optional<std::string> field_name)
      : dataset_(std::move(dataset)),
        field_name_(std::move(field_name)),
        field_(dataset_.field(field_name_)) {}

  [[nodiscard]] Type type() const {
    return field_.form == hdf5::Field::Form::number ? field_.type : Type::string();
  }

  [[nodiscard]] ir::Value resolve(const ir::Evaluator& /*evaluator*/) const override {
    const std::int64_t length = zarr::volume_of(dataset_.shape());
    if (length == 0) return ir::Vector(ir::Chunk::empty(type()));
    if (!field_name_ && !type().is_string()) {
      const auto chunks = std::make_shared<const hdf5::Chunks>(dataset_);
      if (chunks->is_stored()) return ir::vector_of(hdf5::source_of(chunks));
    }
    const auto items = std::make_shared<const hdf5::Items>(dataset_.read(field_name_));
    if (type().is_string()) return runtime::string_vector(std::get<0>(*items));
    return ir::Vector(runtime::view_of(field_.kind, std::get<1>(*items).data(), length, items));
  }

  [[nodiscard]] std::optional<ir::Exprs> operands() const override { return ir::Exprs(); }

 private:
  hdf5::Object dataset_;
  std::optional<std::string> field_name_;
  hdf5::Field field_;
};

class Hdf5Node final : public StoredNode {
 public:
  explicit Hdf5Node(hdf5::Object object) : object_(std::move(object)) {}

  [[nodiscard]] std::string name() const override { return object_.name(); }
  [[nodiscard]] bool is_group() const override { return object_.is_group(); }
  [[nodiscard]] Json attributes() const override { return object_.attributes(); }
  [[nodiscard]] std::vector<std::string> members() const override { return object_.members(); }
  [[nodiscard]] Extents shape() const override { return object_.shape(); }
  [[nodiscard]] std::vector<std::string> fields() const override { return object_.field_names(); }

  [[nodiscard]] std::unique_ptr<StoredNode> find(const std::string& member) const override {
    const std::size_t slash = member.find('/');
    const std::optional<hdf5::Object> found =
        is_group() ? object_.find(member.substr(0, slash)) : std::nullopt;
    if (!found) return nullptr;
    auto node = std::make_unique<Hdf5Node>(*found);
    return slash == std::string::npos ? std::move(node) : node->find(member.substr(slash + 1));
  }

  [[nodiscard]] ir::Expr read(const std::optional<std::string>& field) const override {
    const auto input = std::make_shared<const DatasetInput>(object_, field);
    return ir::input(std::shared_ptr<const ir::DeferredInput>(input), Type::vector(input->type()));
  }

 private:
  hdf5::Object object_;
};

class DatasetWriter final : public ArrayWriter {
 public:
  DatasetWriter(hdf5::Writer& file, hdf5::GrowingDataset dataset, ir::RunTasks run)
      : file_(file), dataset_(std::move(dataset)), run_(std::move(run)) {}

  void append(io::Bytes rows) override { file_.append(dataset_, rows, run_); }

 private:
  hdf5::Writer& file_;
  hdf5::GrowingDataset dataset_;
  ir::RunTasks run_;
};

class Hdf5Writer final : public HierarchyWriter {
 public:
  Hdf5Writer(const std::filesystem::path& path, std::optional<int> level, ir::RunTasks run)
      : file_(path, level), run_(std::move(run)) {}

  void add_group(const std::string& path, const Json& attributes) override {
    file_.add_group(path, attributes);
  }

  std::unique_ptr<ArrayWriter> add_numbers(const std::string& path, const Type& type,
                                           const Extents& chunk_shape, const Json& attributes) override {
    return std::make_unique<DatasetWriter>(file_, file_.add_numbers(path, type, chunk_shape, attributes),
                                           run_);
  }

  void add_items(const std::string& path, const Extents& shape, const std::vector<Items>& fields,
                 const Json& attributes) override {
    std::vector<hdf5::Column> columns;
    for (const auto& [name, type, values] : fields) {
      if (type.is_string()) {
        columns.push_back({name, type, runtime::strings_in(values)});
      } else {
        const io::Bytes bytes = bytes_in(values);
        columns.push_back({name, type, std::vector(bytes.begin(), bytes.end())});
      }
    }
    file_.add_items(path, shape, columns, attributes);
  }

  // A file that is replaced stays open for those who read it.
  void commit(const ir::Exprs& /*graphs*/) override { file_.commit(); }

 private:
  hdf5::Writer file_;
  ir::RunTasks run_;
};

}  // namespace

std::unique_ptr<StoredNode> open_hdf5(const std::filesystem::path& path) {
  return std::make_unique<Hdf5Node>(hdf5::Object::open(path));
}

std::unique_ptr<HierarchyWriter> create_hdf5(const Destination& destination, runtime::Engine& engine) {
  const auto& [path, encoding, overwrites] = destination;
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored)) {
    if (!std::filesystem::is_regular_file(path, ignored))
      io::fail(path, "cannot create: it exists, and is no file", ErrorCode::io);
    if (!overwrites)
      io::fail(path, "cannot create: it exists\n  hint: set overwrite to replace it", ErrorCode::io);
  }
  if (encoding.format) io::fail(path, "an .h5ad file takes no zarr format");
  if (encoding.compressor.value_or(zarr::Stage::Kind::gzip) != zarr::Stage::Kind::gzip)
    io::fail(path, "an .h5ad file takes the compressor gzip, or none", ErrorCode::unsupported);
  const int level = encoding.level.value_or(1);
  if (level < 0 || level > 9) io::fail(path, fmt::format("the level is {}, but must be from 0 to 9", level));
  return std::make_unique<Hdf5Writer>(path, encoding.compressor ? std::optional(level) : std::nullopt,
                                      engine.tasks());
}

}  // namespace spotweld::jobs::anndata
