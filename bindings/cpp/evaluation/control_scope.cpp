#include <spotweld/control_scope.h>

#include "ir/interpreter/watch.h"

namespace spotweld {

struct ControlScope::State {
  explicit State(Control given) : control(std::move(given)), watch(control) {}

  Control control;
  ir::Watch watch;
};

ControlScope::ControlScope(Control control) : state_(std::make_unique<State>(std::move(control))) {}
ControlScope::~ControlScope() = default;

}  // namespace spotweld
