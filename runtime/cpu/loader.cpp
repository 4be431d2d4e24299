#include "runtime/cpu/loader.h"

#include <llvm/ExecutionEngine/JITLink/JITLinkMemoryManager.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/MemoryBuffer.h>

#include <spotweld/error.h>

#include "compiler/cpu/codegen.h"
#include "compiler/cpu/externals.h"

namespace spotweld::runtime::cpu {
namespace {

namespace orc = llvm::orc;

// Measured: the session, its symbols, and what the pages of code and constants leave unused.
constexpr std::int64_t kBytesBeside = 56 << 10;

[[noreturn]] void fail(const std::string& cause) {
  throw Error(ErrorCode::unsupported, "cpu", "cannot load generated code: " + cause);
}

void check(llvm::Error error) {
  if (error) fail(llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

}  // namespace

/// Each kernel has a session of its own, so kernels share no lock and are freed one by one.
class MachineCode::Session {
 public:
  Session() : session_(checked(orc::SelfExecutorProcessControl::Create())), linker_(session_) {
    session_.setErrorReporter([this](llvm::Error error) { reported_ = llvm::toString(std::move(error)); });
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { llvm::consumeError(session_.endSession()); }

  compiler::kernel::Entry link(const std::string& object) {
    orc::JITDylib& library = session_.createBareJITDylib("kernel");
    orc::SymbolMap symbols;
    for (const auto& [name, address] : compiler::cpu::externals()) {
      symbols[session_.intern(name)] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    check(library.define(orc::absoluteSymbols(std::move(symbols))));
    check(linker_.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    auto entry = session_.lookup({&library}, compiler::cpu::kEntryName);
    if (!entry) fail(reported_ + " " + llvm::toString(entry.takeError()));
    return entry->getAddress().toPtr<compiler::kernel::Entry>();
  }

 private:
  std::string reported_;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer linker_;
};

MachineCode::MachineCode(const std::string& object)
    : session_(std::make_unique<Session>()),
      entry_(session_->link(object)),
      bytes_(kBytesBeside + std::ssize(object)) {}
MachineCode::~MachineCode() = default;

}  // namespace spotweld::runtime::cpu
