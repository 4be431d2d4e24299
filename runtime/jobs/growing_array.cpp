#include "runtime/jobs/growing_array.h"

#include <string>
#include <system_error>
#include <utility>

#include <sys/stat.h>

#include "ir/ops/basic/loops.h"
#include "runtime/io/zarr/writing/change_log.h"
#include "runtime/system/file_error.h"

namespace spotweld::jobs {
namespace {

namespace fs = std::filesystem;

ir::Expr cast_each(ScalarKind kind, const ir::Expr& numbers) {
  if (numbers.type().element() == kind) return numbers;
  return ir::ops::map(numbers, [&](const ir::Expr& number) { return ir::cast(kind, number); });
}

}  // namespace

GrowingArray::GrowingArray(const fs::path& path, NewArray empty, runtime::Engine& engine)
    : folder_(std::make_shared<const zarr::FolderStore>(path, zarr::Syncing::deferred)),
      layout_(std::move(empty)),
      engine_(engine),
      enough_(layout_.chunks.front() * 4 * workers_of(engine).count) {
  create();
}

void GrowingArray::add(const ir::Expr& numbers) {
  const ir::Chunk values = packed_scalars(cast_each(kind(), numbers), engine_);
  const zarr::Bytes bytes = bytes_in(values);
  if (values.length >= enough_) {
    flush();
    return store(bytes);
  }
  gathered_.insert(gathered_.end(), bytes.begin(), bytes.end());
  if (length() - stored_ >= enough_) flush();
}

void GrowingArray::truncate(std::int64_t length) {
  if (length < stored_) {
    zarr::resize(folder_, {length}, workers_of(engine_));
    stored_ = length;
  }
  gathered_.resize((length - stored_) * size_of(kind()));
}

void GrowingArray::finish_as(ScalarKind wanted) {
  flush();
  if (wanted == kind()) return;
  const fs::path old = folder_->name("") + ".old";
  std::error_code error;
  fs::rename(folder_->name(""), old, error);
  if (error) io::fail(old, "cannot create: " + error.message(), ErrorCode::io);
  layout_.element = wanted;
  create();
  zarr::append(folder_, 0, feed_of(folder_->name(""), cast_each(wanted, read_array(old)), engine_),
               workers_of(engine_));
  fs::remove_all(old, error);
  if (error) io::fail(old, "cannot remove: " + error.message(), ErrorCode::io);
}

void GrowingArray::create() const {
  const std::string path = folder_->name("");
  if (::mkdir(path.c_str(), 0777) != 0) io::fail_from_errno(path, "create");
  zarr::create_node(*folder_, path, node_for(path, layout_), "{}");
  zarr::start_log(*folder_, 1);
}

void GrowingArray::flush() {
  if (!gathered_.empty()) store(gathered_);
  gathered_.clear();
}

void GrowingArray::store(zarr::Bytes bytes) {
  const zarr::Feed feed = zarr::Feed::of(kind(), bytes);
  stored_ = zarr::append(folder_, 0, feed, workers_of(engine_)) + feed.length;
}

}  // namespace spotweld::jobs
