#include <algorithm>
#include <utility>

#include "ir/core/build.h"
#include "ir/data/leaves.h"
#include "runtime/graph/strings.h"
#include "runtime/io/zarr/metadata/consolidated.h"
#include "runtime/io/zarr/store/group.h"
#include "runtime/io/zarr/store/json.h"
#include "runtime/io/zarr/store/location.h"
#include "runtime/io/zarr/writing/change_log.h"
#include "runtime/io/zarr/writing/fresh_nodes.h"
#include "runtime/io/zarr/writing/new_folder.h"
#include "runtime/jobs/anndata/containers/hierarchy.h"
#include "runtime/jobs/anndata/containers/zarr_records.h"
#include "runtime/jobs/zarr_writing.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs::anndata {
namespace {

namespace fs = std::filesystem;

class ZarrNode final : public StoredNode {
 public:
  ZarrNode(fs::path path, std::shared_ptr<const zarr::Store> store, zarr::Node node)
      : path_(std::move(path)), store_(std::move(store)), node_(std::move(node)) {}

  [[nodiscard]] std::string name() const override { return store_->name(""); }
  [[nodiscard]] bool is_group() const override { return node_.kind == zarr::NodeKind::group; }
  [[nodiscard]] Json attributes() const override {
    return zarr::parse_object(zarr::load_attributes(*store_, node_));
  }
  [[nodiscard]] std::vector<std::string> members() const override { return zarr::members_of(path_); }

  [[nodiscard]] std::unique_ptr<StoredNode> find(const std::string& member) const override {
    const fs::path path = zarr::member_path(path_, member);
    const std::shared_ptr<const zarr::Store> store = zarr::open_store(path);
    const std::optional<zarr::Node> node = zarr::find_node(*store);
    return node ? std::make_unique<ZarrNode>(path, store, *node) : nullptr;
  }

  [[nodiscard]] Extents shape() const override { return metadata().shape; }
  [[nodiscard]] std::vector<std::string> fields() const override {
    std::vector<std::string> names;
    if (!metadata().is_structured()) return names;
    for (const zarr::Field& field : metadata().fields) names.push_back(field.name);
    return names;
  }
  [[nodiscard]] ir::Expr read(const std::optional<std::string>& field) const override {
    if (zarr::volume_of(shape()) > 0) return read_array(path_, field);
    // With nothing to change, it needs no version to be pickled by.
    const Type type = element_type_of(zarr::load_array(store_), field);
    return ir::input(ir::Vector(ir::Chunk::empty(type)), Type::vector(type));
  }

 private:
  const zarr::Metadata& metadata() const {
    if (!metadata_) metadata_ = zarr::load_array(store_).metadata;
    return *metadata_;
  }

  fs::path path_;
  std::shared_ptr<const zarr::Store> store_;
  zarr::Node node_;
  mutable std::optional<zarr::Metadata> metadata_;
};

zarr::Feed feed_of_bytes(const Type& type, io::Bytes numbers) {
  zarr::Feed feed = zarr::Feed::of(ir::stored_kind(type), numbers);
  feed.type = type;
  return feed;
}

class ZarrArrayWriter final : public ArrayWriter {
 public:
  ZarrArrayWriter(std::shared_ptr<const zarr::FolderStore> store, Type type, zarr::Workers workers)
      : store_(std::move(store)), type_(std::move(type)), workers_(std::move(workers)) {}

  void append(io::Bytes rows) override { zarr::append(store_, 0, feed_of_bytes(type_, rows), workers_); }

 private:
  std::shared_ptr<const zarr::FolderStore> store_;
  Type type_;
  zarr::Workers workers_;
};

class ZarrWriter final : public HierarchyWriter {
 public:
  ZarrWriter(const Destination& destination, int format, runtime::Engine& engine)
      : encoding_{format, destination.encoding.compressor, destination.encoding.level},
        root_(zarr::Element::group(format, "{}")),
        folder_(destination.path, root_, destination.overwrites),
        workers_(workers_of(engine)) {}

  // Until the groups have their metadata, the rules for changing an AnnData store see none here.
  void add_group(const std::string& path, const Json& attributes) override {
    groups_.emplace_back(make_folder(path), attributes.dump());
  }

  std::unique_ptr<ArrayWriter> add_numbers(const std::string& path, const Type& type,
                                           const Extents& chunk_shape, const Json& attributes) override {
    Extents shape = chunk_shape;
    shape[0] = 0;
    return std::make_unique<ZarrArrayWriter>(create(path, type, shape, chunk_shape, attributes), type,
                                             workers_);
  }

  void add_items(const std::string& path, const Extents& shape, const std::vector<Items>& fields,
                 const Json& attributes) override {
    Extents chunk = shape;
    for (std::int64_t& extent : chunk) extent = std::max<std::int64_t>(extent, 1);
    if (fields.empty()) {
      create(path, ScalarKind::boolean, {}, {}, attributes);
    } else if (const auto& [name, type, values] = fields.front(); !name.empty()) {
      const Json metadata =
          zarr::parse_object(node_for(folder_.given(), {shape, chunk, ScalarKind::u8, encoding_}).text);
      write_records(make_folder(path), metadata, fields, attributes.dump());
    } else if (type.is_string()) {
      zarr::StringArrayWriter writer(make_folder(path), *encoding_.format, attributes.dump(),
                                     shape.size() == 1 ? std::nullopt : std::optional(shape));
      for (const std::string& text : runtime::strings_in(values)) writer.append(text);
      writer.finish();
    } else {
      zarr::assign(create(path, type, shape, chunk, attributes), {}, feed_of_bytes(type, bytes_in(values)),
                   workers_);
    }
  }

  void commit(const ir::Exprs& graphs) override {
    for (const auto& [folder, attributes] : groups_) zarr::write_group(folder, *encoding_.format, attributes);
    zarr::consolidate(folder_.path());
    zarr::Reads reads = reads_in(ir::tuple(graphs));
    std::erase_if(reads,
                  [&](const zarr::Read& read) { return !read.snapshot->was_within(folder_.target()); });
    folder_.commit(root_, reads);
  }

 private:
  fs::path make_folder(const std::string& path) const {
    if (path.empty()) return folder_.path();
    const std::string name = zarr::member_path(folder_.given(), path);
    std::error_code error;
    if (!fs::create_directory(folder_.path() / path, error))
      io::fail(name, "cannot create: " + (error ? error.message() : "the name is taken"), ErrorCode::io);
    return folder_.path() / path;
  }

  std::shared_ptr<const zarr::FolderStore> create(const std::string& path, const Type& type,
                                                  const Extents& shape, const Extents& chunk,
                                                  const Json& attributes) const {
    const fs::path name = folder_.given() / path;
    auto store = std::make_shared<const zarr::FolderStore>(make_folder(path), zarr::Syncing::deferred);
    zarr::create_node(*store, name, node_for(name, {shape, chunk, type, encoding_}), attributes.dump());
    zarr::start_log(*store, shape.size());
    return store;
  }

  ChunkEncoding encoding_;
  zarr::Element root_;
  zarr::NewFolder folder_;
  zarr::Workers workers_;
  std::vector<std::pair<fs::path, std::string>> groups_;
};

}  // namespace

std::unique_ptr<StoredNode> open_zarr(const fs::path& path) {
  zarr::refresh_metadata(path);
  const std::shared_ptr<const zarr::Store> store = zarr::open_store(path);
  return std::make_unique<ZarrNode>(zarr::lasting_path(path), store,
                                    zarr::load_node(*store, zarr::NodeKind::group));
}

// Format 2 is what every version of anndata reads.
std::unique_ptr<HierarchyWriter> create_zarr(const Destination& destination, runtime::Engine& engine) {
  const int format = destination.encoding.format.value_or(2);
  zarr::check_format(destination.path, format);
  return std::make_unique<ZarrWriter>(destination, format, engine);
}

}  // namespace spotweld::jobs::anndata
