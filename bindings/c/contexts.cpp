// Settings, contexts and controls.

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include <spotweld/settings.h>

#include "bindings/c/handles.h"

using namespace spotweld;
using c::attempt;
using c::needed;

struct spotweld_settings {  // NOLINT(readability-identifier-naming)
  Settings by_name;
  Options lent;
};

namespace {

struct HostAllocator : Allocator {
  using Allocate = void* (*)(void*, std::size_t, std::size_t);
  using Deallocate = void (*)(void*, void*, std::size_t, std::size_t);

  HostAllocator(Allocate taking, Deallocate giving, void* data)
      : take(taking), give_back(giving), host(data) {}
  void* allocate(std::size_t size, std::size_t alignment) noexcept override {
    return take(host, size, alignment);
  }
  void deallocate(void* address, std::size_t size, std::size_t alignment) noexcept override {
    give_back(host, address, size, alignment);
  }

  Allocate take;
  Deallocate give_back;
  void* host;
};

struct HostScheduler : Scheduler {
  using Run = void (*)(void*, std::size_t, void (*)(void*, std::size_t), void*);

  HostScheduler(int count, Run running, void* data) : thread_count(count), run_tasks(running), host(data) {}
  [[nodiscard]] int threads() const override { return thread_count; }
  void run(std::size_t count, const Task& task) override {
    run_tasks(
        host, count, [](void* work, std::size_t i) { (*static_cast<const Task*>(work))(i); },
        const_cast<Task*>(&task));
  }

  int thread_count;
  Run run_tasks;
  void* host;
};

std::chrono::nanoseconds span_of(double seconds) {
  constexpr double kCentury = 3.2e9;
  if (std::isnan(seconds)) throw Error(ErrorCode::invalid_value, "control", "the time is not a number");
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::clamp(seconds, 0.0, kCentury)));
}

}  // namespace

spotweld_status spotweld_settings_new(spotweld_settings** settings) {
  return c::give(settings, [] { return spotweld_settings(); });
}

void spotweld_settings_free(spotweld_settings* settings) { delete settings; }

spotweld_status spotweld_settings_set(spotweld_settings* settings, const char* key, const char* value) {
  return attempt([&] {
    static_cast<void>(with_settings({{needed(key, "key"), needed(value, "value")}}));
    needed(settings, "settings")->by_name.insert_or_assign(key, value);
  });
}

spotweld_status spotweld_settings_set_allocator(spotweld_settings* settings, HostAllocator::Allocate allocate,
                                                HostAllocator::Deallocate deallocate, void* host) {
  return attempt([&] {
    needed(settings, "settings")->lent.allocator =
        std::make_shared<HostAllocator>(needed(allocate, "allocate"), needed(deallocate, "deallocate"), host);
  });
}

spotweld_status spotweld_settings_set_scheduler(spotweld_settings* settings, int threads,
                                                HostScheduler::Run run, void* host) {
  return attempt([&] {
    if (threads < 1)
      throw Error(ErrorCode::invalid_value, "scheduler", fmt::format("it has {} threads", threads));
    needed(settings, "settings")->lent.scheduler =
        std::make_shared<HostScheduler>(threads, needed(run, "run"), host);
  });
}

spotweld_status spotweld_settings_add_function(spotweld_settings* settings, const char* name,
                                               const char* parameter_types, const char* result_type,
                                               void (*function)()) {
  return attempt([&] {
    Function added(needed(function, "function"),
                   parse_type(needed(parameter_types, "parameter_types")).fields(),
                   parse_type(needed(result_type, "result_type")));
    added.pointer_count = added.parameters.size() + 1;
    needed(settings, "settings")->lent.functions.insert_or_assign(needed(name, "name"), std::move(added));
  });
}

spotweld_status spotweld_context_new(const spotweld_settings* settings, spotweld_context** context) {
  return c::give(context, [&] {
    return Context(settings == nullptr ? Options() : with_settings(settings->by_name, settings->lent));
  });
}

void spotweld_context_free(spotweld_context* context) { delete context; }

spotweld_status spotweld_context_statistic(const spotweld_context* context, const char* name,
                                           int64_t* value) {
  return attempt([&] {
    const Statistics all = needed(context, "context")->context.statistics();
    const std::map<std::string_view, std::int64_t> by_name = {
        {"programs_planned", all.programs_planned},   {"kernels_compiled", all.kernels_compiled},
        {"kernels_from_disk", all.kernels_from_disk}, {"cache_bytes", all.cache_bytes},
        {"bytes_spilled", all.bytes_spilled},         {"peak_bytes", all.peak_bytes},
        {"most_threads", all.most_threads},           {"gpu_launches", all.gpu_launches},
        {"bytes_to_gpu", all.bytes_to_gpu},           {"bytes_from_gpu", all.bytes_from_gpu},
        {"kernels_promoted", all.kernels_promoted}};
    const auto found = by_name.find(needed(name, "name"));
    if (found == by_name.end())
      throw Error(ErrorCode::invalid_value, "statistic", fmt::format("there is none named '{}'", name));
    *needed(value, "value") = found->second;
  });
}

spotweld_status spotweld_control_new(spotweld_control** control) {
  return c::give(control, [] {
    const auto flag = std::make_shared<std::atomic<bool>>(false);
    return spotweld_control{flag, {.cancelled = flag.get()}};
  });
}

void spotweld_control_free(spotweld_control* control) { delete control; }

void spotweld_control_cancel(spotweld_control* control) {
  if (control != nullptr) *control->cancelled = true;
}

spotweld_status spotweld_control_set_deadline(spotweld_control* control, double seconds_from_now) {
  return attempt([&] {
    needed(control, "control")->control.deadline =
        std::chrono::steady_clock::now() + span_of(seconds_from_now);
  });
}

spotweld_status spotweld_control_set_progress(spotweld_control* control, double interval_seconds,
                                              int (*report)(void*, const spotweld_progress*), void* host) {
  return attempt([&] {
    Control& changed = needed(control, "control")->control;
    changed.progress_interval = span_of(interval_seconds);
    changed.on_progress = [report = needed(report, "report"), host](const Progress& progress) {
      const spotweld_progress plain{progress.seconds, progress.loops, progress.rows, progress.rows_done};
      return report(host, &plain) != 0;
    };
  });
}
