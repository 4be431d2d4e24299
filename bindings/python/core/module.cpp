#include "bindings/python/core/core.h"

NB_MODULE(_core, module) {
  using namespace spotweld::python;
  // Contexts and lazy values often live as long as the interpreter.
  nb::set_leak_warnings(false);
  module.attr("version") = spotweld::version();
  add_errors();
  add_values(module);
  add_numpy(module);
  add_nodes(module);
  add_tensors(module);
  add_logical(module);
  add_contexts(module);
  add_stateful(module);
  add_storage(module);
  add_anndata(module);
  add_loader(module);
}
