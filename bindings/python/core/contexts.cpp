// Contexts and programs, whose calls let other threads run and can be interrupted.

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>

#include <spotweld/binding.h>
#include <spotweld/settings.h>

#include "bindings/python/core/core.h"
#include "bindings/python/core/numpy.h"
#include "bindings/python/core/watched.h"

namespace spotweld::python {
namespace {

nb::dict statistics_of(const Context& context) {
  const Statistics all = context.statistics();
  nb::dict named;
  named["programs_planned"] = all.programs_planned;
  named["kernels_compiled"] = all.kernels_compiled;
  named["kernels_promoted"] = all.kernels_promoted;
  named["kernels_from_disk"] = all.kernels_from_disk;
  named["bytes_spilled"] = all.bytes_spilled;
  named["peak_bytes"] = all.peak_bytes;
  named["compile_seconds"] = all.compile_seconds;
  named["cache_bytes"] = all.cache_bytes;
  named["most_threads"] = all.most_threads;
  named["gpu_launches"] = all.gpu_launches;
  return named;
}

// Gives the length, or nothing if the graph reads `out`.
std::optional<std::int64_t> evaluate_into(const Context& context, const AnyLazy& node,
                                          const nb::ndarray<nb::c_contig, nb::device::cpu>& out, Call& call) {
  if (detail::may_read(node, {static_cast<const std::byte*>(out.data()), out.nbytes()})) return std::nullopt;
  const OutputBuffer buffer{out.data(), static_cast<std::int64_t>(out.size())};
  return watched(call, [&](const EvaluateOptions& options) {
    return context.evaluate_into(node, {&buffer, 1}, options);
  });
}

/// Calls a program on arguments that need no conversion.
///
/// Watching for Ctrl-C takes three system calls, which cost more than a small run. So a call on small arrays
/// first runs unwatched, under a short deadline. If one ever passes that, it and all later calls are watched.
class PlainCaller {
 public:
  PlainCaller(Program program, nb::callable takes_interrupts)
      : program_(std::move(program)), takes_interrupts_(std::move(takes_interrupts)) {}

  /// Nothing, unless each argument is a number or an array that its parameter takes as it is.
  std::optional<Value> run(const nb::tuple& given) {
    const std::vector<Program::Parameter>& parameters = program_.parameters();
    if (given.size() != parameters.size()) return std::nullopt;
    std::vector<Value> arguments;
    arguments.reserve(parameters.size());
    bool is_small = true;
    for (const nb::handle one : given) {
      const Type& type = parameters[arguments.size()].type;
      std::optional<Value> argument =
          type.is_scalar() ? fitted_number(one, type.scalar()) : view_packed(one, nullptr);
      if (!argument || argument->type() != type) return std::nullopt;
      is_small = is_small && (type.is_scalar() || argument->size() <= kLongestSmall);
      arguments.push_back(std::move(*argument));
    }
    const auto work = [&](const EvaluateOptions& options) { return program_.run(options, arguments)[0]; };
    if (is_small && has_run_ && !has_run_long_) {
      try {
        Call unwatched{.timeout = kLongestUnwatched};
        return watched(unwatched, work);
      } catch (const Error& error) {
        if (error.code() != ErrorCode::deadline_exceeded) throw;
        has_run_long_ = true;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      }
    }
    Call call{.takes_interrupts = nb::cast<bool>(takes_interrupts_())};
    Value result = watched(call, work);
    has_run_ = true;
    return result;
  }

 private:
  static constexpr std::int64_t kLongestSmall = 1 << 15;
  static constexpr double kLongestUnwatched = 0.05;  ///< In seconds.

  Program program_;
  nb::callable takes_interrupts_;
  bool has_run_ =
      false;  ///< The first call compiles, and reads any streams. The GIL guards this and the next.
  bool has_run_long_ = false;
};

}  // namespace

void add_contexts(nb::module_& module) {
  nb::class_<Profile>(module, "Profile")
      .def_ro("encode_seconds", &Profile::encode_seconds)
      .def_ro("compile_seconds", &Profile::compile_seconds)
      .def_ro("run_seconds", &Profile::run_seconds)
      .def_ro("decode_seconds", &Profile::decode_seconds)
      .def("__str__", &Profile::to_string);

  nb::class_<Call>(module, "Call")
      .def(nb::init<>())
      .def_rw("takes_interrupts", &Call::takes_interrupts)
      .def_rw("keep_on_gpu", &Call::keep_on_gpu)
      .def_rw("timeout", &Call::timeout)
      .def_rw("report", &Call::report)
      .def_rw("is_profiled", &Call::is_profiled)
      .def_prop_ro("profile", [](const Call& call) { return call.profile; });

  nb::class_<Program>(module, "Program")
      .def_prop_ro("names",
                   [](const Program& program) {
                     std::vector<std::string> names;
                     for (const Program::Parameter& parameter : program.parameters())
                       names.push_back(parameter.name);
                     return names;
                   })
      .def_prop_ro("types",
                   [](const Program& program) {
                     std::vector<Type> types;
                     for (const Program::Parameter& parameter : program.parameters())
                       types.push_back(parameter.type);
                     return types;
                   })
      .def("apply", [](const Program& program,
                       const std::vector<AnyLazy>& arguments) { return program.apply(arguments)[0]; })
      .def(
          "explain",
          [](const Program& program, std::string_view stage) { return program.explain(parse_stage(stage)); },
          WithoutGil())
      .def("run", [](const Program& program, const std::vector<Value>& arguments, Call& call) {
        return watched(call,
                       [&](const EvaluateOptions& options) { return program.run(options, arguments)[0]; });
      });

  nb::class_<PlainCaller>(module, "PlainCaller")
      .def(nb::init<Program, nb::callable>())
      .def("run", &PlainCaller::run);

  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* self, const Settings& settings) { new (self) Context(with_settings(settings)); })
      .def("statistics", statistics_of)
      .def(
          "explain",
          [](const Context& context, const AnyLazy& value, std::string_view stage) {
            return context.explain(value, parse_stage(stage));
          },
          WithoutGil())
      .def("compile", nb::overload_cast<std::string_view>(&Context::compile, nb::const_), WithoutGil())
      .def(
          "compile",
          [](const Context& context, const std::vector<AnyLazy>& parameters, const AnyLazy& body) {
            return context.compile(parameters, {body});
          },
          WithoutGil())
      .def("evaluate",
           [](const Context& context, const std::vector<AnyLazy>& nodes, Call& call) {
             return watched(call,
                            [&](const EvaluateOptions& options) { return context.evaluate(options, nodes); });
           })
      .def("evaluate_plainly",
           [](const Context& context, const AnyLazy& node, bool takes_interrupts, bool keep_chunks) {
             Call call{.takes_interrupts = takes_interrupts};
             return watched(call, [&](EvaluateOptions options) {
               options.keep_chunks = keep_chunks;
               return context.evaluate(options, std::vector{node})[0];
             });
           })
      .def("evaluate_into", evaluate_into, nb::arg(), nb::arg().noconvert(), nb::arg());
}

}  // namespace spotweld::python
