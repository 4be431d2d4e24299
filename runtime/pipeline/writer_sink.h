#pragma once

#include <functional>
#include <optional>

#include "runtime/pipeline/backend.h"
#include "runtime/pipeline/sink.h"

namespace spotweld::runtime {

/// Takes a vector in parts, each of which is packed and on the host.
struct PartWriter {
  std::int64_t length;  ///< Of every part but the last.
  std::function<void(const ir::Vector&)> write;
};

/// Cuts vectors of any lengths into a writer's parts. Its pipeline must have one worker, so that they come in
/// order.
class WriterSink : public Sink {
 public:
  WriterSink(Backend& backend, Type type, const PartWriter& writer)
      : backend_(backend), type_(std::move(type)), writer_(writer) {}

  void consume(Rows rows, ir::Value output) override;
  /// Gives an empty struct.
  ir::Value finish() override;

 private:
  void write(const ir::Vector& part) const;

  Backend& backend_;
  Type type_;
  const PartWriter& writer_;
  std::optional<ir::Vector> rest_;
};

}  // namespace spotweld::runtime
