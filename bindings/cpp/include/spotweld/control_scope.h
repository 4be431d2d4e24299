#pragma once

#include <memory>

#include <spotweld/control.h>
#include <spotweld/export.h>

namespace spotweld {

/// While it lives, `control` holds for each of this thread's calls that has none of its own, such as a
/// `ZarrArray::write` or a `dedup`. It must be a local variable. Throws if `control` says to stop already.
class SPOTWELD_API ControlScope {
 public:
  explicit ControlScope(Control control);
  ControlScope(const ControlScope&) = delete;
  ControlScope& operator=(const ControlScope&) = delete;
  ~ControlScope();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spotweld
