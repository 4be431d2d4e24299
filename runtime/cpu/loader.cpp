#include "runtime/cpu/loader.h"

#include <atomic>
#include <tuple>

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/ExecutionEngine/JITLink/EHFrameSupport.h>
#include <llvm/ExecutionEngine/JITLink/JITLinkMemoryManager.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/DebugObjectManagerPlugin.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderGDB.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>
#include <unistd.h>

#include <spotweld/error.h>

#include "compiler/cpu/codegen.h"
#include "compiler/cpu/externals.h"
#include "runtime/system/descriptor.h"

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

std::uint64_t size_of_symbol(const std::string& object, const std::string& name) {
  const auto file = checked(llvm::object::ELF64LEObjectFile::create({object, "kernel"}));
  for (const llvm::object::ELFSymbolRef symbol : file.symbols()) {
    if (checked(symbol.getName()) == name) return symbol.getSize();
  }
  return 0;
}

// perf looks nowhere else. If the line cannot be written, its profile only lacks the name.
void tell_perf(compiler::kernel::Entry entry, std::uint64_t size, const std::string& name) {
  const std::string path = fmt::format("/tmp/perf-{}.map", ::getpid());
  const io::Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  const std::string line = fmt::format("{:x} {:x} {}\n", reinterpret_cast<std::uintptr_t>(entry), size, name);
  if (file.is_open()) std::ignore = ::write(file.number(), line.data(), line.size());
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

  void tell_debuggers() {
    const auto announce = orc::ExecutorAddr::fromPtr(&llvm_orc_registerJITLoaderGDBWrapper);
    linker_.addPlugin(std::make_shared<orc::DebugObjectManagerPlugin>(
        session_, std::make_unique<orc::EPCDebugObjectRegistrar>(session_, announce), false, true));
    linker_.addPlugin(std::make_shared<orc::EHFrameRegistrationPlugin>(
        session_, std::make_unique<llvm::jitlink::InProcessEHFrameRegistrar>()));
  }

  compiler::kernel::Entry link(const std::string& object, const std::string& symbol) {
    orc::JITDylib& library = session_.createBareJITDylib("kernel");
    orc::SymbolMap symbols;
    for (const auto& [name, address] : compiler::cpu::externals()) {
      symbols[session_.intern(name)] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
    }
    check(library.define(orc::absoluteSymbols(std::move(symbols))));
    check(linker_.add(library, llvm::MemoryBuffer::getMemBufferCopy(object)));
    auto entry = session_.lookup({&library}, symbol);
    if (!entry) fail(reported_ + " " + llvm::toString(entry.takeError()));
    return entry->getAddress().toPtr<compiler::kernel::Entry>();
  }

  Session* kept_before = nullptr;

 private:
  std::string reported_;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer linker_;
};

MachineCode::MachineCode(const std::string& object, const std::string& symbol)
    : session_(std::make_unique<Session>()),
      bytes_(kBytesBeside + std::ssize(object)),
      is_announced_(!symbol.empty()) {
  if (is_announced_) session_->tell_debuggers();
  entry_ = session_->link(object, is_announced_ ? symbol : compiler::cpu::kEntryName);
  if (is_announced_) tell_perf(entry_, size_of_symbol(object, symbol), symbol);
}

// Neither tool can be told that a name has gone. A list keeps such code in reach, so leak checkers accept it.
MachineCode::~MachineCode() {
  static std::atomic<Session*> kept = nullptr;
  if (!is_announced_) return;
  Session* session = session_.release();
  session->kept_before = kept.exchange(session);
}

}  // namespace spotweld::runtime::cpu
