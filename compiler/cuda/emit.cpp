// A task is a warp. Outside a lane loop, all its threads run the same code on the same values. Inside one,
// they part ways only for statements that are private to a lane. Elsewhere they stay together, with a flag
// that says which are active, so every shuffle and vote is by the whole warp.

#include "compiler/cuda/emit.h"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "compiler/cuda/abi.h"
#include "compiler/cuda/prelude.h"
#include "compiler/cuda/scalars.h"
#include "compiler/cuda/values.h"
#include "ir/core/error.h"

namespace spotweld::compiler::cuda {
namespace {

using namespace kernel;
using Statements = std::span<const Statement>;

constexpr std::string_view kBounds = "__launch_bounds__(";

// Short loops wait for memory, unless the loads of several rounds are under way at once.
constexpr int kMostUnrolled = 64;

void remove_prefetches(Block& block) {
  std::erase_if(block, [](const Statement& statement) { return statement.opcode == Opcode::prefetch; });
  for (Statement& statement : block) std::ranges::for_each(statement.blocks, remove_prefetches);
}

bool is_worth_unrolling(const Block& body) {
  int size = 0;
  for_each_statement(body, [&](const Statement& statement) {
    const Opcode opcode = statement.opcode;
    const bool is_arithmetic = opcode == Opcode::unary || opcode == Opcode::binary;
    const bool is_long = opcode == Opcode::serial_for || opcode == Opcode::repeat;
    size += is_long || (is_arithmetic && !statement.is_cheap_and_pure()) ? kMostUnrolled : 1;
  });
  return size < kMostUnrolled;
}

class Emitter {
 public:
  explicit Emitter(const Kernel& kernel) : kernel_(kernel), registers_(kernel) {}

  KernelSource emit() && {
    const std::size_t words = registers_.argument_words();
    line("struct Words {{ u64 at[{}]; }};\n", kPreambleWords + (words <= kMostDirectWords ? words : 0));
    open(R"(extern "C" __global__ void {}{}) {}(const Words words))", kBounds, kThreadsPerBlock, kKernelName);
    declare_memory();
    line("u32 failure = 0;");
    outermost(kernel_.body);
    if (!kernel_.sites.empty()) {
      line("const u64 task = u64(blockIdx.x) * {} + threadIdx.x / 32;", kTasksPerBlock);
      line("if (failure != 0) atomicMax({}, ~(task << 32 | (failure - 1)));", report(kFirstFailure));
    }
    close();
    return {with_prelude(text_), words, !registers_.arenas().empty()};
  }

 private:
  /// Where a failure jumps to.
  struct Exit {
    std::string label;
    bool is_used = false;
  };

  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(2 * depth_, ' ') += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  template <class... Arguments>
  void open(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    const std::string head = fmt::format(format, std::forward<Arguments>(arguments)...);
    line("{}{}{{", head, head.empty() ? "" : " ");
    ++depth_;
  }

  void close() {
    --depth_;
    line("}}");
  }

  std::string fresh(std::string_view name) { return fmt::format("{}{}", name, ++names_); }
  static std::string report(Report word) {
    return fmt::format("(u64*)words.at[{}] + {}", int{kReportAddress}, int{word});
  }

  void declare_memory() {
    for (const auto& [id, bytes] : registers_.shared_bytes())
      line("__shared__ u64 shared{}[{}];", id, (bytes + 7) / 8);
    if (registers_.arenas().empty()) return;
    line("const Scratch scratch = {{{}, words.at[{}], words.at[{}]}};", report(kScratchWanted),
         int{kScratchAddress}, int{kScratchBytes});
    for (const std::uint64_t arena : registers_.arenas()) line("Arena arena{} = {{0, 0, 0}};", arena);
  }

  // No jump may pass a declaration, and some registers outlast the braces in which they are set.
  void declare_ahead(const Block& block) {
    for (const Statement& statement : block) {
      if (!statement.defines_result() || !statement.blocks.empty() || statement.opcode == Opcode::shared)
        continue;
      line("{} {} = 0;", name_of(statement.result.kind), text_of(statement.result));
      declared_.insert(statement.result.id);
    }
  }

  void define(const Operand& result, const std::string& value) {
    if (declared_.contains(result.id)) return line("{} = {};", text_of(result), value);
    line("{} {} = {};", name_of(result.kind), text_of(result), value);
  }

  void fail_unless(const std::string& condition, std::int32_t site) {
    exit_.is_used = true;
    line("if (!({})) {{ failure = {}; goto {}; }}", condition, site + 1, exit_.label);
  }

  void leave_if_any_failed() {
    exit_.is_used = true;
    line("if (__any_sync(ALL, failure != 0)) goto {};", exit_.label);
  }

  // A task that has failed still comes to each barrier.
  void outermost(const Block& body) {
    declare_ahead(body);
    bool may_have_failed = false;
    for (auto first = body.begin();; ++first) {
      const auto barrier = std::ranges::find(first, body.end(), Opcode::barrier, &Statement::opcode);
      exit_ = {fresh("leave")};
      if (may_have_failed) leave_if_any_failed();
      run({first, barrier});
      if (exit_.is_used) line("{}:;", exit_.label);
      may_have_failed = exit_.is_used;
      if (barrier == body.end()) return;
      run(*(first = barrier));
    }
  }

  // Code for the whole task, or for one lane apart from the others.

  void run(Statements statements) {
    const auto is_store = [](const Statement& statement) { return statement.opcode == Opcode::store; };
    for (auto first = statements.begin(); first != statements.end();) {
      const auto last = is_apart_ ? first : std::find_if_not(first, statements.end(), is_store);
      if (last == first) {
        run(*first++);
      } else {
        in_one_lane("0", {std::exchange(first, last), last});
      }
    }
  }

  // The others may still be reading what it overwrites, and may read next what it writes.
  void in_one_lane(const std::string& lane, Statements effects) {
    line("__syncwarp();");
    open("if (LANE == {})", lane);
    const bool was_apart = std::exchange(is_apart_, true);
    run(effects);
    is_apart_ = was_apart;
    close();
    line("__syncwarp();");
  }

  void run(const Statement& statement) {
    const Operands& operands = statement.operands;
    const auto at = [&](std::size_t i) { return text_of(operands[i]); };
    const auto element = [&] { return pointer_text(registers_, operands[2].kind, operands[0], at(1)); };
    // clang-format off
    switch (statement.opcode) {
      case Opcode::store: return line("*{} = {};", element(), at(2));
      case Opcode::atomic:
        if (!is_apart_) return in_one_lane("0", {&statement, 1});
        return line("{};", atomic_text(statement.binary_op(), operands[2].kind, element(), at(2)));
      case Opcode::assign: return line("{} = {};", text_of(statement.result), at(0));
      case Opcode::accumulate: return accumulate(statement);
      case Opcode::require: return fail_unless(at(0), statement.attribute);
      case Opcode::bounded:
        fail_unless(fmt::format("u64({}) < u64({})", at(0), at(1)), statement.attribute);
        break;
      case Opcode::call: return call(statement, text_of);
      case Opcode::shared: return;
      case Opcode::barrier: return line("__syncthreads();");
      case Opcode::branch: case Opcode::serial_for: case Opcode::repeat: return control(statement);
      case Opcode::lane_for: return lane_loop(statement);
      default: break;
    }
    // clang-format on
    define(statement.result, value_text(registers_, statement));
  }

  void control(const Statement& statement) {
    const std::string operand = text_of(statement.operands[0]);
    if (statement.opcode == Opcode::branch) {
      open("if ({})", operand);
    } else if (statement.opcode == Opcode::serial_for) {
      open("for (i64 {0} = 0; {0} < {1}; ++{0})", text_of(statement.result), operand);
    } else {
      open("for (;;)");
    }
    run(statement.blocks[0]);
    if (statement.opcode == Opcode::repeat) line("if (!{}) break;", operand);
    close();
    if (statement.opcode != Opcode::branch || statement.blocks[1].empty()) return;
    open("else");
    run(statement.blocks[1]);
    close();
  }

  static std::string own_total(const Operand& local) { return fmt::format("own{}", local.id); }

  void combine(const std::string& total, const Statement& statement, const std::string& x) {
    line("{} = {};", total, binary_text(statement.binary_op(), statement.result.kind, total, x));
  }

  void accumulate(const Statement& statement) {
    const bool is_shared_by_lanes = is_apart_ && !registers_.is_in_lanes(statement.result);
    combine(is_shared_by_lanes ? own_total(statement.result) : text_of(statement.result), statement,
            text_of(statement.operands[0]));
  }

  void call(const Statement& statement, const std::function<std::string(const Operand&)>& argument) {
    const auto service = static_cast<Service>(statement.attribute);
    ensure(service != Service::call_function && service != Service::sort_numbers,
           "a GPU kernel calls the host");
    const Operands& operands = statement.operands;
    if (service == Service::release) return line("arena{0}.next = arena{0}.first;", operands[0].bits);
    std::string text =
        fmt::format("{}(arena{}, scratch", service == Service::reallocate ? "reallocate" : "grow_table",
                    operands[0].bits);
    for (const Operand& operand : std::span(operands).subspan(1)) text += ", " + argument(operand);
    define(statement.result, text + ")");
  }

  // Code for lanes that stay together. At least one of them is `on`.

  // A lane that fails leaves the rest of `write`'s code out, and then the whole task follows it.
  void apart(const std::function<void()>& write) {
    const Exit outer = std::exchange(exit_, {fresh("rejoin")});
    is_apart_ = true;
    write();
    is_apart_ = false;
    const Exit inner = std::exchange(exit_, outer);
    if (!inner.is_used) return;
    line("{}:;", inner.label);
    leave_if_any_failed();
  }

  void lane_loop(const Statement& loop) {
    const std::string index = text_of(loop.result);
    const std::string count = text_of(loop.operands[0]);
    const std::vector<const Statement*>& accumulations = registers_.accumulations(loop);
    line("__syncwarp();");
    open("");
    for (const Statement* each : accumulations) {
      const ScalarKind kind = each->result.kind;
      line("{} {} = {};", name_of(kind), own_total(each->result),
           literal_text(identity(each->binary_op(), kind)));
    }
    declare_ahead(loop.blocks[0]);
    declare_ahead(loop.blocks[2]);
    together(loop.blocks[0], "true");
    if (registers_.is_private(loop.blocks[1])) {
      apart([&] {
        line("#pragma unroll {}", is_worth_unrolling(loop.blocks[1]) ? 4 : 1);
        open("for (i64 {0} = LANE; {0} < {1}; {0} += 32)", index, count);
        run(loop.blocks[1]);
        close();
      });
    } else {
      open("for (i64 {0} = LANE; {0} - LANE < {1}; {0} += 32)", index, count);
      const std::string on = flag(fmt::format("{} < {}", index, count));
      declare_ahead(loop.blocks[1]);
      together(loop.blocks[1], on);
      close();
    }
    together(loop.blocks[2], "true");
    for (const Statement* each : accumulations) {
      const std::string own = own_total(each->result);
      line("{0} = reduce_lanes({0}, {1});", own, combiner_text(each->binary_op(), each->result.kind));
      combine(text_of(each->result), *each, own);
    }
    close();
    line("__syncwarp();");
  }

  std::string flag(const std::string& condition) {
    const std::string name = fresh("on");
    line("bool {} = {};", name, condition);
    return name;
  }

  void together(Statements statements, const std::string& on) {
    const auto is_private = [this](const Statement& statement) { return registers_.is_private(statement); };
    for (auto first = statements.begin(); first != statements.end();) {
      const auto last = std::find_if_not(first, statements.end(), is_private);
      if (last == first) {
        open("");
        together(*first++, on);
        close();
        continue;
      }
      apart([&] {
        open("if ({})", on);
        run({std::exchange(first, last), last});
        close();
      });
    }
  }

  void together(const Statement& statement, const std::string& on) {
    const Operands& operands = statement.operands;
    const Operand& result = statement.result;
    const auto at = [&](std::size_t i) { return text_of(operands[i]); };
    const auto of_first = [&](const Operand& x) {
      return registers_.is_in_lanes(x) ? fmt::format("from_lane({}, first_active({}))", text_of(x), on)
                                       : text_of(x);
    };
    // clang-format off
    switch (statement.opcode) {
      case Opcode::assign: return line("{} = {};", text_of(result), of_first(operands[0]));
      case Opcode::store: return in_one_lane("first_active(" + on + ")", {&statement, 1});
      case Opcode::call: return call(statement, of_first);
      case Opcode::compress: return compress(statement, on);
      case Opcode::first_lane: case Opcode::middle_lane: return define(result, of_first(operands[0]));
      case Opcode::last_lane: return define(result, fmt::format("from_lane({}, last_active({}))", at(0), on));
      case Opcode::all_lanes: return define(result, fmt::format("__all_sync(ALL, !{} || {})", on, at(0)));
      case Opcode::active_lanes: return define(result, fmt::format("__popc(__ballot_sync(ALL, {} && {}))", on, at(0)));
      case Opcode::scan_lanes:
        return define(result, fmt::format("scan_lanes({} ? {} : {}, {})", on, at(0), literal_text(identity(statement.binary_op(), result.kind)),
                                          combiner_text(statement.binary_op(), result.kind)));
      case Opcode::lane_count: return define(result, "32");
      case Opcode::lane_before: return define(result, fmt::format("lane_before<{}>({}, {}, {})", name_of(result.kind), at(0), at(1), statement.attribute));
      case Opcode::ticket:
        return define(result, fmt::format("take_ticket({}, {}, {})", pointer_text(registers_, result.kind, operands[0], "0"), at(1), on));
      case Opcode::each_lane: return each_lane(statement.blocks[0], on);
      case Opcode::branch:
        while_any(statement.blocks[0], fmt::format("{} && {}", on, at(0)), "false");
        return while_any(statement.blocks[1], fmt::format("{} && !{}", on, at(0)), "false");
      case Opcode::repeat: return while_any(statement.blocks[0], on, at(0));
      default:
        line("i64 {} = 0;", text_of(result));
        return while_any(statement.blocks[0], fmt::format("{} && 0 < {}", on, at(0)), fmt::format("++{} < {}", text_of(result), at(0)));
    }
    // clang-format on
  }

  // Runs `block` in the lanes in which `enters` holds, and again in those of them in which `stays` does.
  void while_any(const Block& block, const std::string& enters, const std::string& stays) {
    if (block.empty()) return;
    open("");
    const std::string on = flag(enters);
    open("{} (__any_sync(ALL, {}))", stays == "false" ? "if" : "while", on);
    declare_ahead(block);
    together(block, on);
    if (stays != "false") line("{0} = {0} && {1};", on, stays);
    close();
    close();
  }

  void compress(const Statement& statement, const std::string& on) {
    const std::string cursor = text_of(statement.result);
    line("const u32 lanes = __ballot_sync(ALL, {});", on);
    for (std::size_t i = 0; i < statement.operands.size(); i += 2) {
      const Operand& x = statement.operands[i + 1];
      line("if ({}) *{} = {};", on,
           pointer_text(registers_, x.kind, statement.operands[i], cursor + " + lanes_before(lanes)"),
           text_of(x));
    }
    line("{} += __popc(lanes);", cursor);
  }

  // The whole task runs the block, on the registers of the lane whose turn it is.
  void each_lane(const Block& block, const std::string& on) {
    const Operands borrowed = registers_.borrowed_by(block);
    line("__syncwarp();");
    open("for (u32 waiting = __ballot_sync(ALL, {}); waiting != 0; waiting &= waiting - 1)", on);
    line("const int turn = __ffs(int(waiting)) - 1;");
    for (const Operand& x : borrowed) {
      line("const {} kept{} = {};", name_of(x.kind), x.id, text_of(x));
      line("{0} = from_lane({0}, turn);", text_of(x));
    }
    run(block);
    for (const Operand& x : borrowed) line("if (LANE != turn) {} = kept{};", text_of(x), x.id);
    close();
  }

  const Kernel& kernel_;
  Registers registers_;
  std::string text_;
  std::size_t depth_ = 0;
  int names_ = 0;
  std::set<std::int32_t> declared_;
  Exit exit_;
  bool is_apart_ = false;
};

}  // namespace

KernelSource emit(Kernel kernel) {
  remove_prefetches(kernel.body);
  remove_dead_statements(kernel);
  return Emitter(kernel).emit();
}

std::string with_blocks_at_once(std::string text, int blocks) {
  return text.insert(text.find(')', text.find(kBounds)), fmt::format(", {}", blocks));
}

}  // namespace spotweld::compiler::cuda
