#include "runtime/pipeline/products.h"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>
#include <utility>

#include <cblas.h>

#include "runtime/system/fork.h"

namespace spotweld::runtime {
namespace {

// BLAS copies its operands for each tile, which costs about one part in each of these.
constexpr std::int64_t kTileRows = 256;
constexpr std::int64_t kTileColumns = 1024;
// Products for each call of BLAS, between which the run may be stopped.
constexpr std::int64_t kDeepestCall = 2048;
// With fewer tiles than this, the sums are cut into parts too.
constexpr std::int64_t kFewTiles = 16;
constexpr std::int64_t kLeastTaskWork = 1 << 21;
// OpenBLAS has a buffer for each of 50 callers, and complains of more.
constexpr std::size_t kMostCallers = 48;

// A fork waits for its holder too, so no child inherits a buffer that is lent.
Mutex& permit() {
  static std::array<Mutex, kMostCallers> permits;
  return permits.at(own_stripe() % kMostCallers);
}

/// A batch of matrices, as BLAS takes one.
struct Matrices {
  ir::Chunk memory;
  std::array<std::int64_t, 3> strides;
  CBLAS_TRANSPOSE order = CblasNoTrans;
  std::int64_t leading = 0;

  template <class T>
  [[nodiscard]] const T* at(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    return reinterpret_cast<const T*>(memory.column.data) + batch * strides[0] + row * strides[1] +
           column * strides[2];
  }
};

std::optional<Matrices> as_matrices(const ir::Chunk& memory, std::array<std::int64_t, 3> extents,
                                    std::array<std::int64_t, 3> strides) {
  double last = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (strides.at(axis) < 0) return std::nullopt;
    last += static_cast<double>(extents.at(axis) - 1) * static_cast<double>(strides.at(axis));
  }
  const bool is_by_rows = strides[2] == 1 && strides[1] >= extents[2];
  const std::int64_t leading = strides[is_by_rows ? 1 : 2];
  if (last >= static_cast<double>(memory.length) ||
      !(is_by_rows || (strides[1] == 1 && strides[2] >= extents[1])) || !std::in_range<int>(leading))
    return std::nullopt;
  return Matrices{memory, strides, is_by_rows ? CblasNoTrans : CblasTrans, leading};
}

// The ranges into which `extent` is cut.
struct Cuts {
  std::int64_t extent;
  std::int64_t count;

  static Cuts into(std::int64_t extent, std::int64_t longest) { return {extent, (extent - 1) / longest + 1}; }
  [[nodiscard]] Rows range(std::int64_t number) const {
    const auto start = [this](std::int64_t i) { return extent / count * i + std::min(i, extent % count); };
    return {start(number), start(number + 1)};
  }
};

template <class T>
class Product {
 public:
  Product(const Matrices& left, const Matrices& right, const std::array<std::int64_t, 4>& extents)
      : left_(left),
        right_(right),
        batches_(extents[0]),
        rows_(Cuts::into(extents[1], kTileRows)),
        inner_{extents[2], 1},
        columns_(Cuts::into(extents[3], kTileColumns)),
        size_(element_count(batches_, element_count(extents[1], extents[3]))) {
    inner_.count = std::clamp<std::int64_t>(kFewTiles / tiles(), 1, inner_.extent / kDeepestCall + 1);
  }

  [[nodiscard]] ir::Vector run(const Host& host) const {
    const ir::Chunk result = host.memory.allocate(kind_of<T>, size_);
    const ir::Chunk parts = host.memory.allocate(kind_of<T>, size_ * (inner_.count - 1));
    const std::int64_t count = tiles() * inner_.count;
    const double work = static_cast<double>(size_) * static_cast<double>(inner_.extent);
    const Cuts tasks{
        count, static_cast<std::int64_t>(std::clamp(work / kLeastTaskWork, 1.0, static_cast<double>(count)))};
    ir::Watch* watch = ir::Watch::current();
    tasks_on(host.executor)(tasks.count, [&](std::size_t task) {
      for (auto [number, end] = tasks.range(static_cast<std::int64_t>(task)); number < end; ++number) {
        const std::int64_t part = number / tiles();
        multiply_tile(number % tiles(), inner_.range(part),
                      part == 0 ? writable<T>(result.column) : writable<T>(parts.column) + (part - 1) * size_,
                      watch);
      }
    });
    T* sums = writable<T>(result.column);
    for (std::int64_t first = 0; first < parts.length; first += size_)
      std::transform(sums, sums + size_, writable<T>(parts.column) + first, sums, std::plus());
    return ir::Vector(result);
  }

 private:
  [[nodiscard]] std::int64_t tiles() const { return batches_ * rows_.count * columns_.count; }

  void multiply_tile(std::int64_t tile, Rows inner, T* result, ir::Watch* watch) const {
    const std::int64_t batch = tile / columns_.count / rows_.count;
    const Rows rows = rows_.range(tile / columns_.count % rows_.count);
    const Rows columns = columns_.range(tile % columns_.count);
    const auto gemm = [] {
      if constexpr (std::is_same_v<T, float>) {
        return cblas_sgemm;
      } else {
        return cblas_dgemm;
      }
    }();
    const auto narrow = [](std::int64_t number) { return static_cast<int>(number); };
    for (std::int64_t first = inner.first; first < inner.end; first += kDeepestCall) {
      poll(watch);
      const std::lock_guard lock(permit());
      gemm(CblasRowMajor, left_.order, right_.order, narrow(rows.size()), narrow(columns.size()),
           narrow(std::min(kDeepestCall, inner.end - first)), 1, left_.at<T>(batch, rows.first, first),
           narrow(left_.leading), right_.at<T>(batch, first, columns.first), narrow(right_.leading),
           first == inner.first ? 0 : 1,
           result + (batch * rows_.extent + rows.first) * columns_.extent + columns.first,
           narrow(columns_.extent));
    }
  }

  const Matrices& left_;
  const Matrices& right_;
  std::int64_t batches_;
  Cuts rows_;
  Cuts inner_;
  Cuts columns_;
  std::int64_t size_;
};

ir::Chunk packed(Backend& backend, const ir::Expr& operand, Frame& frame) {
  const ir::Value joined = backend.join(frame.evaluate(operand), operand.type());
  const ir::Column& column = joined.vector().chunks()[0].column;
  const bool is_ready = column.is_packed() && column.address() % size_of(column.kind) == 0;
  return (is_ready ? joined : backend.deliver(joined, operand.type(), Delivery::working))
      .vector()
      .chunks()[0];
}

}  // namespace

std::optional<ir::Vector> multiply(Backend& backend, const ir::MatMul& product, Frame& frame) {
  const auto number = [&](const ir::Expr& host) { return frame.evaluate(host).integer(); };
  std::array<std::int64_t, 4> extents{};
  std::array<std::int64_t, 6> strides{};
  std::ranges::transform(product.extents, extents.begin(), number);
  std::ranges::transform(product.strides, strides.begin(), number);
  const auto [batches, rows, inner, columns] = extents;
  if (std::ranges::min(extents) <= 0 || !std::in_range<int>(columns)) return std::nullopt;
  const auto left = as_matrices(packed(backend, product.left, frame), {batches, rows, inner},
                                {strides[0], strides[1], strides[2]});
  const auto right = as_matrices(packed(backend, product.right, frame), {batches, inner, columns},
                                 {strides[3], strides[4], strides[5]});
  if (!left || !right) return std::nullopt;
  return left->memory.column.kind == ScalarKind::f32
             ? Product<float>(*left, *right, extents).run(backend.host())
             : Product<double>(*left, *right, extents).run(backend.host());
}

}  // namespace spotweld::runtime
