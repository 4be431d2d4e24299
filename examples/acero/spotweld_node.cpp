#include "spotweld_node.h"

#include <arrow/acero/exec_plan.h>
#include <arrow/acero/query_context.h>
#include <arrow/acero/util.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

namespace example {
namespace {

using arrow::Status;
using arrow::acero::ExecNode;
using arrow::acero::ExecPlan;

/// Each of Acero's threads adds its batches to a state of its own. The last to finish merges them.
class SpotweldNode : public ExecNode {
 public:
  SpotweldNode(ExecPlan* plan, NodeVector inputs, CompiledQuery query,
               std::shared_ptr<spotweld_control> control)
      : ExecNode(plan, std::move(inputs), {"input"}, query.schema),
        program_(std::move(query.program)),
        control_(std::move(control)),
        threads_(plan->query_context()->max_concurrency()) {}

  [[nodiscard]] const char* kind_name() const override { return "SpotweldNode"; }
  Status StartProducing() override { return Status::OK(); }
  // There is one batch of output, at the end.
  void PauseProducing(ExecNode* /*output*/, int32_t /*counter*/) override {}
  void ResumeProducing(ExecNode* /*output*/, int32_t /*counter*/) override {}

  Status InputReceived(ExecNode* input, arrow::compute::ExecBatch batch) override {
    ARROW_ASSIGN_OR_RAISE(const Thread* own, this_thread());
    ARROW_ASSIGN_OR_RAISE(const auto record, batch.ToRecordBatch(input->output_schema()));
    Exported<ArrowArray> columns;
    ARROW_RETURN_NOT_OK(arrow::ExportRecordBatch(*record, &columns));
    const spotweld_batch rows{&columns, nullptr, 0};
    ARROW_RETURN_NOT_OK(status_of(spotweld_worker_add(own->worker.get(), &rows, own->state.get())));
    return batches_.Increment() ? finish() : Status::OK();
  }

  Status InputFinished(ExecNode* /*input*/, int total_batches) override {
    return batches_.SetTotal(total_batches) ? finish() : Status::OK();
  }

 protected:
  Status StopProducingImpl() override {
    spotweld_control_cancel(control_.get());
    return Status::OK();
  }

 private:
  struct Thread {
    std::shared_ptr<spotweld_worker> worker;
    std::shared_ptr<spotweld_state> state;
  };

  arrow::Result<const Thread*> this_thread() {
    Thread& own = threads_[plan_->query_context()->GetThreadIndex()];
    if (own.state != nullptr) return &own;
    ARROW_ASSIGN_OR_RAISE(own.worker, owned(spotweld_worker_free, spotweld_worker_new, program_.get()));
    ARROW_RETURN_NOT_OK(status_of(spotweld_worker_set_control(own.worker.get(), control_.get())));
    ARROW_ASSIGN_OR_RAISE(own.state, owned(spotweld_state_free, spotweld_state_new, program_.get()));
    return &own;
  }

  Status finish() {
    ARROW_ASSIGN_OR_RAISE(const Thread* own, this_thread());
    for (const Thread& other : threads_) {
      if (&other == own || other.state == nullptr) continue;
      ARROW_RETURN_NOT_OK(
          status_of(spotweld_worker_merge(own->worker.get(), own->state.get(), other.state.get())));
    }
    ArrowArray result;
    ARROW_RETURN_NOT_OK(status_of(spotweld_worker_finish(own->worker.get(), own->state.get(), &result)));
    ARROW_ASSIGN_OR_RAISE(const auto record, arrow::ImportRecordBatch(&result, output_schema_));
    ARROW_RETURN_NOT_OK(output_->InputReceived(this, arrow::compute::ExecBatch(*record)));
    return output_->InputFinished(this, 1);
  }

  std::shared_ptr<spotweld_batch_program> program_;
  std::shared_ptr<spotweld_control> control_;
  std::vector<Thread> threads_;
  arrow::acero::AtomicCounter batches_;
};

}  // namespace

Status register_spotweld_node() {
  const auto make = [](ExecPlan* plan, ExecNode::NodeVector inputs,
                       const arrow::acero::ExecNodeOptions& options) -> arrow::Result<ExecNode*> {
    ARROW_RETURN_NOT_OK(arrow::acero::ValidateExecNodeInputs(plan, inputs, 1, "SpotweldNode"));
    ARROW_ASSIGN_OR_RAISE(auto control, owned(spotweld_control_free, spotweld_control_new));
    return plan->EmplaceNode<SpotweldNode>(plan, std::move(inputs),
                                           static_cast<const CompiledQuery&>(options), std::move(control));
  };
  return arrow::acero::default_exec_factory_registry()->AddFactory("spotweld", make);
}

}  // namespace example
