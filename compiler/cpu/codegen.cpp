#include "compiler/cpu/codegen.h"

#include <mutex>

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/cpu/emit.h"
#include "compiler/cpu/masks.h"
#include "compiler/kernel/ir/one_lane.h"
#include "ir/core/error.h"

namespace spotweld::compiler::cpu {
namespace {

// The loops arrive fused and widened, so only scalar clean-up is left, and compile time stays short.
constexpr const char* kPasses =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),early-cse,"
    "simplifycfg,adce)";
constexpr const char* kBaselinePasses = "function(sroa,early-cse,simplifycfg)";

enum class Effort : std::uint8_t { baseline, full };

std::unique_ptr<llvm::TargetMachine> make_machine(const Target& target) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
  const std::string triple = llvm::sys::getProcessTriple();
  std::string problem;
  const llvm::Target* backend = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (backend == nullptr) throw Error(ErrorCode::unsupported, "cpu", problem);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  // The emitter has chosen where to gather, and LLVM would otherwise branch on every lane's mask.
  return std::unique_ptr<llvm::TargetMachine>(backend->createTargetMachine(
      triple, target.cpu, target.features + "+fast-gather", options, llvm::Reloc::PIC_));
}

llvm::Function& declare_entry(llvm::Module& module, const Target& target) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(module.getContext()),
                                       {pointer, pointer, pointer, pointer}, false);
  llvm::Function* function =
      llvm::Function::Create(type, llvm::Function::ExternalLinkage, kEntryName, module);
  function->setDoesNotThrow();
  // Without these, 512-bit vectors are split in two, and passed to SLEEF in the wrong registers.
  for (const char* width : {"prefer-vector-width", "min-legal-vector-width"}) {
    function->addFnAttr(width, std::to_string(target.register_bits));
  }
  return *function;
}

void optimize(llvm::Module& module, llvm::TargetMachine& machine, const char* pipeline) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    internal_error(llvm::toString(std::move(error)));
  passes.run(module, modules);
  // A kernel selects by its data, and where a load feeds the choice x86 would branch on it instead.
  for (llvm::Instruction& instruction : llvm::instructions(*module.getFunction(kEntryName))) {
    if (!llvm::isa<llvm::SelectInst>(instruction)) continue;
    instruction.setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(module.getContext(), {}));
  }
}

std::string compile(const kernel::Kernel& kernel, const Target& target, Output output,
                    const std::string& symbol, Effort effort) {
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(target);
  if (effort == Effort::baseline) {
    machine->setOptLevel(llvm::CodeGenOptLevel::Less);
    machine->setFastISel(true);
  }
  llvm::LLVMContext context;
  context.setDiscardValueNames(output == Output::object);
  llvm::Module module("kernel", context);
  module.setTargetTriple(machine->getTargetTriple().str());
  module.setDataLayout(machine->createDataLayout());
  emit(kernel, target, declare_entry(module, target));

  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  // LLVM would abort the process on a malformed module.
  if (llvm::verifyModule(module, &stream)) internal_error("the emitter made bad code: " + bytes.str().str());
  optimize(module, *machine, effort == Effort::full ? kPasses : kBaselinePasses);
  if (target.register_bits < 512) widen_masks(*module.getFunction(kEntryName));
  if (!symbol.empty()) {
    llvm::Function& function = *module.getFunction(kEntryName);
    function.setName(symbol);
    function.setUWTableKind(llvm::UWTableKind::Async);
    function.addFnAttr("frame-pointer", "all");
  }
  if (output == Output::llvm) {
    module.print(stream, nullptr);
  } else {
    llvm::legacy::PassManager passes;
    const auto format =
        output == Output::object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    ensure(!machine->addPassesToEmitFile(passes, stream, nullptr, format),
           "LLVM cannot write code for this CPU");
    passes.run(module);
  }
  return bytes.str().str();
}

}  // namespace

std::string generate(const kernel::Kernel& kernel, const Target& target, Output output,
                     const std::string& symbol) {
  return compile(kernel, target, output, symbol, Effort::full);
}

std::string generate_baseline(const kernel::Kernel& kernel, const Target& target) {
  return compile(in_one_lane(kernel), target, Output::object, "", Effort::baseline);
}

}  // namespace spotweld::compiler::cpu
