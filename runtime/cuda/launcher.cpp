#include "runtime/cuda/launcher.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>

#include "compiler/cuda/emit.h"

namespace spotweld::runtime::cuda {
namespace {

using namespace compiler::cuda;
using compiler::kernel::TaskHeader;
using compiler::kernel::Word;

constexpr std::int64_t kFirstScratchPerTask = 8192;
// A task stops at the first slab that it is refused, so what a failed run asked for says little.
constexpr std::int64_t kScratchGrowth = 4;

bool spills(const std::string& log) {
  return log.find("bytes spill stores") != std::string::npos &&
         log.find(" 0 bytes spill stores") == std::string::npos;
}

Word address_of(const Bytes& bytes) { return std::bit_cast<Word>(bytes.get()); }

}  // namespace

Nvrtc::Compiled compile_without_spills(const Nvrtc& compiler, const std::string& source, int architecture) {
  Nvrtc::Compiled compiled = compiler.compile(source, architecture);
  for (int blocks = 4; blocks >= 2 && spills(compiled.log); --blocks)
    compiled = compiler.compile(with_blocks_at_once(source, blocks), architecture);
  return compiled;
}

std::optional<Report::Failure> Report::failure() const {
  if (words_[kFirstFailure] == 0) return std::nullopt;
  const Word first = ~words_[kFirstFailure];
  return Failure{static_cast<std::int64_t>(first >> 32U), static_cast<std::uint32_t>(first)};
}

bool Report::is_in_scratch(Word address) const {
  return address - address_of(scratch_) < static_cast<Word>(scratch_bytes_);
}

TaskHeader Report::diagnosis() const {
  TaskHeader header;
  header.position = static_cast<std::int64_t>(words_[offsetof(TaskHeader, position) / sizeof(Word)]);
  std::copy_n(&words_[offsetof(TaskHeader, details) / sizeof(Word)], header.details.size(),
              header.details.begin());
  return header;
}

std::shared_ptr<const GpuKernel> Launcher::load(compiler::kernel::Kernel kernel) {
  const auto loaded = std::make_shared<GpuKernel>();
  loaded->sites = kernel.sites;
  loaded->output_words = kernel.output_words;
  const KernelSource source = emit(std::move(kernel));
  loaded->argument_words = source.argument_words;
  loaded->uses_scratch = source.uses_scratch;
  std::string log;
  const auto load = [&](const std::string& image) {
    return std::make_shared<const Module>(gpu_, image, kKernelName);
  };
  loaded->module = modules_.get(
      {.target = fmt::format("sm_{} {}", gpu_.architecture(), compiler_.name_for(gpu_.architecture())),
       .text = source.text,
       .load = load,
       .make =
           [&](const auto& keep, bool /*has_run*/) {
             Nvrtc::Compiled compiled = compile_without_spills(compiler_, source.text, gpu_.architecture());
             log = std::move(compiled.log);
             auto module = load(compiled.image);
             keep(compiled.image);
             return module;
           },
       .dump =
           [&](const std::string& name) {
             journal_.dump(name + ".cu", [&] { return source.text; });
             journal_.dump(name + ".log", [&] { return log; });
           }});
  return loaded;
}

const GpuKernel& Launcher::named(const std::string& name,
                                 const std::function<compiler::kernel::Kernel()>& lower) {
  const Profiler::Compiling compiling(named_.is_made(name) ? nullptr : Profiler::current());
  return *named_.get(name, [&] { return load(lower()); });
}

Report Launcher::run(std::span<const Launch> launches, const std::function<void(Stream&)>& prepare) const {
  ir::poll();
  const Launch& first = launches.front();
  if (!first.kernel->uses_scratch) return attempt(launches, prepare, 0);
  const std::int64_t tasks = first.blocks * first.threads / kLanes;
  std::int64_t bytes = std::max(first.kernel->usual_scratch_bytes.load(), tasks * kFirstScratchPerTask);
  for (std::int64_t least = 0;; bytes = least * kScratchGrowth) {
    const std::int64_t room = memory_.available() / 8 * 7;
    if (least > room) {
      throw NoScratch(
          ErrorCode::out_of_memory, "allocate",
          fmt::format("a kernel needs {} bytes or more for what it builds, and GPU {} has room for {}", least,
                      gpu_.number(), room));
    }
    bytes = std::min(bytes, room);
    Report report = attempt(launches, prepare, bytes);
    least = static_cast<std::int64_t>(report.words_[kScratchWanted]);
    if (least <= bytes) {
      // A steady size is found in the pool, and with some to spare the next input seldom runs twice.
      std::atomic<std::int64_t>& usual = first.kernel->usual_scratch_bytes;
      if (usual < least || usual > 4 * least) usual = least + least / 2;
      return report;
    }
    report = {};
    memory_.trim();
  }
}

Report Launcher::attempt(std::span<const Launch> launches, const std::function<void(Stream&)>& prepare,
                         std::int64_t scratch_bytes) const {
  Report report;
  report.words_.resize(kReportWords + launches.back().kernel->output_words);
  const std::span answer = std::as_writable_bytes(std::span(report.words_));
  const Bytes place = memory_.allocate(std::ssize(answer), 1);
  if (scratch_bytes > 0) report.scratch_ = memory_.allocate(scratch_bytes, 1);
  report.scratch_bytes_ = scratch_bytes;
  std::vector<Bytes> overflows;

  Stream stream(gpu_);
  stream.fill(place.get(), 0, answer.size());
  prepare(stream);
  for (const auto& [kernel, arguments, blocks, threads] : launches) {
    std::vector<Word> words(kPreambleWords);
    words[kReportAddress] = address_of(place);
    words[kScratchAddress] = address_of(report.scratch_);
    words[kScratchBytes] = scratch_bytes;
    const auto given = std::span(arguments.words).first(kernel->argument_words);
    if (given.size() <= kMostDirectWords) {
      words.insert(words.end(), given.begin(), given.end());
    } else {
      const Bytes& overflow = overflows.emplace_back(memory_.allocate(std::ssize(given), sizeof(Word)));
      stream.write(overflow.get(), std::as_bytes(given).data(), given.size_bytes());
      words[kArgumentsAddress] = address_of(overflow);
    }
    stream.launch(*kernel->module, blocks, threads, words);
  }
  stream.read(answer.data(), place.get(), answer.size());
  journal_.add(&Statistics::gpu_launches, std::ssize(launches));
  return report;
}

Grid::Grid(std::int64_t work, std::int64_t grain, std::int64_t most_tasks)
    : share(runs_of(grain, runs_of(most_tasks, std::max<std::int64_t>(work, 1))) * grain),
      blocks(std::max<std::int64_t>(runs_of(kTasksPerBlock, runs_of(share, work)), 1)) {}

}  // namespace spotweld::runtime::cuda
