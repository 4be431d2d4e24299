#include "runtime/engine/engine.h"

#include <algorithm>

#include <fmt/format.h>

#include "compiler/explain/print_plan.h"
#include "compiler/plan/final_loop.h"
#include "compiler/plan/planner.h"
#include "ir/core/build.h"
#include "ir/core/checkpoints.h"
#include "ir/core/print.h"
#include "ir/data/address_space.h"
#include "ir/data/leaves.h"
#include "ir/graph/stages.h"
#include "ir/interpreter/foreign.h"
#include "ir/interpreter/watch.h"
#include "runtime/cpu/cpu_backend.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/engine/listings.h"
#include "runtime/graph/dot.h"
#include "runtime/memory/spilling.h"
#include "runtime/pipeline/residence.h"
#include "runtime/pipeline/write_result.h"
#include "runtime/sources/loading.h"
#include "runtime/sources/spilling_input.h"
#include "runtime/system/quotas.h"
#include "runtime/system/settings.h"

namespace spotweld::runtime {
namespace {

Options checked(Options options) {
  const auto refuse = [](const std::string& message) {
    throw Error(ErrorCode::invalid_value, "options", message);
  };
  const int bits = options.vector_bits;
  if (bits != 0 && bits != 128 && bits != 256 && bits != 512)
    refuse(fmt::format("vector_bits is {}, not 0, 128, 256 or 512", bits));
  for (const auto& [name, bytes] : {std::pair("memory_limit", options.memory_limit),
                                    std::pair("spill.limit", options.spill.limit.value_or(0)),
                                    std::pair("gpu.memory_limit", options.gpu.memory_limit),
                                    std::pair("cache.memory_limit", options.cache.memory_limit),
                                    std::pair("cache.disk_limit", options.cache.disk_limit)}) {
    if (bytes < 0) refuse(fmt::format("{} is {}, below 0", name, bytes));
  }
  compiler::check_pass_names(options.passes);
  ir::check_functions(options.functions);
  return options;
}

// The rest is for the host's own data, and for what the limit does not count.
std::int64_t memory_limit_of(const Options& options) {
  static const std::int64_t kDefault = usable_memory() / 5 * 4;
  return options.memory_limit == 0 ? kDefault : options.memory_limit;
}

std::unique_ptr<Executor> executor_for(const Options& options) {
  if (options.device == Device::interpreter) return make_executor(1);
  return options.scheduler != nullptr ? make_executor(options.scheduler) : make_executor(options.threads);
}

// Freed buffers are reused while `work` runs, and a lack of memory is an `Error`.
template <class Work>
auto in_memory(const Memory& memory, const Work& work) {
  try {
    const Memory::Reuse reuse = memory.reuse_buffers();
    return work();
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "allocate", "the system has no memory to give");
  } catch (const std::length_error&) {
    throw Error(ErrorCode::out_of_memory, "allocate", "a vector is longer than any memory holds");
  }
}

// Whether they are the last loop's own buffers, and long enough for a reader to take one by one.
bool has_new_chunks(const compiler::Plan& plan, const ir::Value& result) {
  constexpr std::int64_t kFewestRows = 2048;
  if (!result.is_vector() || is_spilled(result.vector()) ||
      result.vector().length() < kFewestRows * std::ssize(result.vector().chunks()))
    return false;
  const std::optional<std::size_t> last = final_loop(plan, compiler::Machine::cpu);
  return last && std::ranges::all_of(std::get<compiler::LoopStep>(plan.steps[*last].action).targets,
                                     [](const compiler::Target& target) {
                                       return target.strategy == compiler::Strategy::append;
                                     });
}

void list_steps(const Prepared& prepared, Profiler& profiler) {
  if (prepared.executable == nullptr || Profiler::current() == nullptr) return;
  std::vector<std::vector<std::string>> columns;
  for (const ir::Expr& parameter : prepared.program.parameters) {
    const std::string name =
        columns.size() < prepared.column_names.size() ? prepared.column_names[columns.size()] : "";
    const Type& type = parameter.type();
    const bool is_table = name.empty() && type.is_vector() && type.element().is_structure();
    columns.push_back(is_table ? type.element().field_names() : std::vector(name.empty() ? 0 : 1, name));
  }
  profiler.list_steps(prepared.executable->plan, prepared.executable->program.parameters, columns);
}

std::vector<std::string> column_names(const ir::GraphKey& key) {
  std::vector<std::string> names(key.inputs.size());
  for (const auto& [leaf, place] : key.leaves) {
    if (const auto* data = leaf->as<ir::Input>(); data != nullptr && data->column)
      names[place] = *data->column;
  }
  return names;
}

}  // namespace

Engine::Engine(Options options, std::unique_ptr<Executor> executor)
    : options_(checked(with_environment(std::move(options)))),
      journal_(options_.dump_folder),
      memory_(memory_limit_of(options_), options_.allocator, options_.spill),
      executor_(executor != nullptr ? std::move(executor) : executor_for(options_)),
      code_folder_(options_.cache.on_disk ? options_.cache.folder : "", options_.cache.disk_limit),
      host_{*executor_, memory_, journal_, code_folder_, options_.cache.memory_limit} {
  if (options_.device == Device::interpreter) return;
  cpu_kernels_ = std::make_unique<cpu::KernelCache>(options_, host_);
  cpu_ = cpu::make_backend(*cpu_kernels_, host_);
  if (options_.device == Device::automatic) why_no_gpu_ = cuda::why_unusable(options_.gpu);
  if (options_.device != Device::cpu && !why_no_gpu_) gpus_ = cuda::make_backend(options_, *cpu_);
  backend_ = (gpus_ != nullptr ? gpus_ : cpu_).get();
}

Engine::~Engine() = default;

Statistics Engine::statistics() const {
  Statistics all = journal_.statistics();
  all.bytes_spilled = memory_.spill_space().total();
  all.peak_bytes = memory_.peak();
  return all;
}

Backend& Engine::cpu() const {
  if (cpu_ != nullptr) return *cpu_;
  throw Error(ErrorCode::unsupported, "batch",
              "batches run as generated code, so the device cannot be the interpreter");
}

Prepared Engine::prepare(const ir::Lambda& program, const compiler::PassSelection& passes, Backend* backend) {
  const ir::Lambda linked = link(program, options_.functions);
  return {linked, backend, backend == nullptr ? nullptr : backend->prepare(linked, passes)};
}

Prepared Engine::prepare(const ir::BoundGraph& graph, const compiler::PassSelection& passes) {
  return prepare(graph.program, passes, backend_for(graph.inputs));
}

Backend* Engine::backend_for(std::span<const ir::Value> inputs) const {
  if (gpus_ == nullptr || std::ranges::none_of(inputs, ir::is_address_space)) return backend_;
  if (options_.device == Device::automatic) return cpu_.get();
  throw Error(ErrorCode::unsupported, "cuda",
              "a GPU cannot read Arrow's string views, which point into the host's memory\n"
              "  hint: persist them in a context for the CPU first, or use the device auto");
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments) {
  Profiler idle(nullptr);
  return run(prepared, arguments, idle);
}

ir::Value Engine::run(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                      const Delivering& delivering) {
  Resolved resolved;
  return in_memory(memory_, [&] { return finish(prepared, arguments, profiler, delivering, resolved); });
}

ir::Value Engine::finish(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                         const Delivering& delivering, Resolved& resolved) {
  ir::Value result = execute(prepared, arguments, profiler, delivering, resolved);
  list_steps(prepared, profiler);
  profiler.finish();
  if (cpu_kernels_ != nullptr) cpu_kernels_->end_call();
  return result;
}

ir::Value Engine::execute(const Prepared& prepared, std::span<const ir::Value> arguments, Profiler& profiler,
                          const Delivering& delivering, Resolved& resolved) {
  Backend* const backend = prepared.backend;
  std::vector<ir::Value> made;
  arguments = ready(prepared, arguments, resolved, made);
  ir::Value result = backend == nullptr
                         ? interpret(prepared.program, arguments)
                         : backend->run(*prepared.executable, arguments, delivering.destination);
  profiler.end_phase(&Profile::run_seconds);
  if (backend == nullptr) return result;
  const bool is_fit =
      delivering.keeps_chunks && backend == cpu_.get() && has_new_chunks(prepared.executable->plan, result);
  if (!is_fit) result = backend->deliver(result, prepared.program.body.type(), delivering.delivery);
  profiler.end_phase(&Profile::decode_seconds);
  return result;
}

std::span<const ir::Value> Engine::ready(const Prepared& prepared, std::span<const ir::Value> arguments,
                                         Resolved& resolved, std::vector<ir::Value>& made) {
  const bool has_gpu = gpus_ != nullptr && prepared.backend == gpus_.get();
  const auto is_ready = [&](const ir::Value& argument) {
    return argument.deferred() == nullptr && (has_gpu || !is_on_gpu(argument));
  };
  if (std::ranges::all_of(arguments, is_ready)) return arguments;
  for (const ir::Expr& parameter : prepared.program.parameters) {
    ir::Value value = arguments[made.size()];
    if (value.deferred() != nullptr) value = resolve(value, resolved);
    if (!has_gpu) value = download(host_, value, parameter.type());
    if (backend_ == nullptr) value = loaded(value, parameter.type(), memory_, *executor_);
    made.push_back(std::move(value));
  }
  return made;
}

ir::Value Engine::resolve(const ir::Value& input, Resolved& resolved) {
  if (const auto found = resolved.find(input.deferred()); found != resolved.end())
    return found->second.second;
  const auto delivering = [&](Delivery delivery) {
    return [this, &resolved, delivery](const ir::Expr& graph) {
      Profiler idle(nullptr);
      return evaluate(graph, options_.passes, idle, delivery, resolved);
    };
  };
  const ir::Evaluator evaluator{delivering(Delivery::working), tasks(), delivering(Delivery::view)};
  const auto* spilling = dynamic_cast<const SpillingInput*>(input.deferred());
  ir::Value value = spilling != nullptr ? spilling->resolve_within(memory_, evaluator)
                                        : input.deferred()->resolve(evaluator);
  resolved.emplace(input.deferred(), std::pair(input, value));
  return value;
}

ir::Value Engine::evaluate(const ir::Expr& graph, const compiler::PassSelection& passes, Profile* profile,
                           const Delivering& delivering) {
  if (passes) compiler::check_pass_names(passes);
  Profiler profiler(profile);
  Resolved resolved;
  return evaluate(graph, passes ? passes : options_.passes, profiler, delivering, resolved);
}

ir::Value Engine::evaluate(const ir::Expr& graph, const compiler::PassSelection& passes, Profiler& profiler,
                           const Delivering& delivering, Resolved& resolved) {
  return in_memory(memory_, [&] {
    const auto [prepared, inputs] = last_call(graph, passes, profiler, resolved);
    return finish(prepared, inputs, profiler, delivering, resolved);
  });
}

Engine::Call Engine::call_of(const ir::Expr& graph, const ir::Computed& computed,
                             const compiler::PassSelection& passes, Profiler& profiler) {
  ir::GraphKey key = key_of_graph(graph, computed);
  Backend* const backend = backend_for(key.inputs);
  if (backend == nullptr) {
    const ir::Lambda program = bind_keyed(graph, key);
    profiler.end_phase(&Profile::encode_seconds);
    Call call{prepare(program, passes, nullptr), std::move(key.inputs)};
    profiler.end_phase(&Profile::compile_seconds);
    return call;
  }
  const auto bind = [&] { return link(bind_keyed(graph, key), options_.functions); };
  const std::shared_ptr<const BoundProgram> bound = backend->program_of(key.structure, std::ref(bind));
  profiler.end_phase(&Profile::encode_seconds);
  Call call{{bound->program, backend, backend->prepare(*bound, passes)}};
  if (Profiler::current() != nullptr) call.prepared.column_names = column_names(key);
  call.inputs = std::move(key.inputs);
  profiler.end_phase(&Profile::compile_seconds);
  return call;
}

Engine::Call Engine::last_call(const ir::Expr& graph, const compiler::PassSelection& passes,
                               Profiler& profiler, Resolved& resolved) {
  // The interpreter says what a graph means, and so takes it whole.
  std::vector<ir::GraphStage> stages;
  if (backend_ != nullptr) ir::with_checkpoints([] { ir::poll(); }, [&] { stages = stages_of(graph); });
  ir::Computed computed;
  if (stages.empty()) return call_of(graph, computed, passes, profiler);
  std::vector<Prepared> measured;
  for (const ir::GraphStage& stage : std::span(stages).first(stages.size() - 1)) {
    const auto [prepared, inputs] = call_of(stage.root, computed, passes, profiler);
    const Delivery delivery = prepared.backend == cpu_.get() ? Delivery::view : Delivery::working;
    const ir::Value results = execute(prepared, inputs, profiler, delivery, resolved);
    for (const ir::Expr& node : stage.released) computed.erase(node);
    for (std::size_t i = 0; i < stage.outputs.size(); ++i)
      computed.emplace(stage.outputs[i], results.fields()[i]);
    if (Profiler::current() != nullptr &&
        std::ranges::count(measured, prepared.executable, &Prepared::executable) == 0)
      measured.push_back(prepared);
  }
  Call last = call_of(stages.back().root, computed, passes, profiler);
  for (const Prepared& early : measured) {
    if (early.executable != last.prepared.executable) list_steps(early, profiler);
  }
  return last;
}

void Engine::evaluate_in_parts(const ir::Expr& graph, const PartWriter& writer) {
  if (backend_ == nullptr) {
    const ir::Vector whole = evaluate(graph).vector();
    for (std::int64_t first = 0; first < whole.length(); first += std::min(writer.length, whole.length())) {
      const ir::Vector part = whole.slice(first, std::min(writer.length, whole.length() - first));
      writer.write(evaluate(ir::input(part, graph.type())).vector());
    }
    return;
  }
  in_memory(memory_, [&] {
    Profiler idle(nullptr);
    Resolved resolved;
    const auto [prepared, inputs] = last_call(graph, options_.passes, idle, resolved);
    std::vector<ir::Value> made;
    write_result(*prepared.backend, *prepared.executable, ready(prepared, inputs, resolved, made), writer);
    cpu_kernels_->end_call();
  });
}

std::string Engine::explain(const ir::Lambda& program, Stage stage) const {
  if (stage == Stage::ir) return to_text(program) + '\n';
  if (stage == Stage::dot) return to_dot(program);
  const bool is_for_gpu = stage == Stage::cuda || stage == Stage::ptx ||
                          (gpus_ != nullptr && stage != Stage::llvm && stage != Stage::assembly);
  const compiler::Machine machine = is_for_gpu ? compiler::Machine::gpu : compiler::Machine::cpu;
  const auto [optimized, remarks] = compiler::optimize_with_remarks(program, options_.passes, machine);
  if (stage == Stage::optimized) return to_text(optimized) + '\n';
  const compiler::Plan plan = compiler::make_plan(optimized, machine);
  if (stage != Stage::plan) return list_kernels(kernels_of(plan, machine), stage, options_);
  const std::string device = why_no_gpu_ ? "device: the CPU, because " + *why_no_gpu_ + '\n' : "";
  return device + to_text(plan, optimized.parameters, remarks, machine);
}

}  // namespace spotweld::runtime
