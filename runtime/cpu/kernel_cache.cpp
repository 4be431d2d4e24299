#include "runtime/cpu/kernel_cache.h"

#include <fmt/format.h>

#include "compiler/cpu/codegen.h"

namespace spotweld::runtime::cpu {

using compiler::cpu::Output;
using compiler::kernel::Kernel;
using compiler::kernel::Word;

namespace {

bool calls_host(const Kernel& kernel) {
  using namespace compiler::kernel;
  bool calls = false;
  for_each_statement(kernel.body, [&](const Statement& statement) {
    calls |=
        statement.opcode == Opcode::call && statement.attribute == static_cast<int>(Service::call_function);
  });
  return calls;
}

}  // namespace

CompiledKernel::CompiledKernel(Kernel kernel, bool is_diagnosing, std::shared_ptr<const MachineCode> code)
    : kernel_(std::move(kernel)), is_diagnosing_(is_diagnosing), code_(std::move(code)) {
  kernel_.body = compiler::kernel::Block();
}

#ifdef __clang__
// This check of Clang's reads the bytes before a function, and generated code has none.
[[clang::no_sanitize("function")]]
#endif
const Word* CompiledKernel::call(const Arguments& arguments, Words& words, Task& task) const {
  words.resize(kernel_.state_words + kernel_.output_words);
  Word* output = words.data() + kernel_.state_words;
  const std::int32_t status = code_->entry()(arguments.words.data(), words.data(), output, &task);
  if (status == 0) return output;
  task.rethrow();
  const compiler::kernel::Site& site = kernel_.sites.at(status - 1);
  if (!is_diagnosing_) throw Undiagnosed{site.failure};
  raise_diagnosed(site, task);
}

std::int64_t CompiledKernel::bytes() const {
  return code_->bytes() +
         static_cast<std::int64_t>(kernel_.sites.size() * 2 * sizeof(compiler::kernel::Site));
}

std::shared_ptr<const LoadedKernel> KernelCache::load(Kernel kernel, compiler::kernel::Sweep sweep) {
  const std::string text = to_text(kernel);
  auto code = code_.get(
      {.target =
           fmt::format("{} {} {} {}", target_.cpu, target_.features, target_.register_bits, target_.lanes),
       .text = text,
       .is_portable = !calls_host(kernel),
       .compile = [&] { return generate(kernel, target_, Output::object); },
       .load = [](const std::string& object) { return std::make_shared<const MachineCode>(object); },
       .dump =
           [&](const std::string& name) {
             journal_.dump(name + ".txt", [&] { return std::string(text); });
             journal_.dump(name + ".ll", [&] { return generate(kernel, target_, Output::llvm); });
             journal_.dump(name + ".s", [&] { return generate(kernel, target_, Output::assembly); });
           }});
  return std::make_shared<const CompiledKernel>(std::move(kernel), sweep == compiler::kernel::Sweep::diagnose,
                                                std::move(code));
}

}  // namespace spotweld::runtime::cpu
