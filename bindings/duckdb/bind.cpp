#include "bindings/duckdb/bind.h"

#include <new>

#include <fmt/format.h>

#include "bindings/duckdb/bind_api.h"
#include "bindings/duckdb/registration.h"

namespace spotweld::duckdb {
namespace {

constexpr const char* kBindSetting = "spotweld_bind_check";

/// A call that DuckDB is binding.
///
/// DuckDB shows an argument only as a copy. It cannot copy one that holds a subquery, and to ask for such an
/// argument fails the query beyond repair. So by default only a program's text is asked for.
class BoundCall {
 public:
  explicit BoundCall(duckdb_bind_info info)
      : api_(*bind_api()), info_(info), function_(function_in(api_.bind_get_extra_info(info))) {
    api_.get_client_context(info, &context_);
  }
  ~BoundCall() { api_.destroy_client_context(&context_); }
  BoundCall(const BoundCall&) = delete;
  BoundCall& operator=(const BoundCall&) = delete;

  /// Gives whether the call's constants are known to be the same for all rows.
  bool check() {
    const SqlValue setting(api_.client_context_get_config_option(context_, kBindSetting, nullptr));
    const bool is_set = setting != nullptr && !duckdb_is_null_value(setting.get());
    const std::string level = is_set ? owned_text(duckdb_get_varchar(setting.get())) : "program";
    if (level == "program") return check_program();
    if (level == "arguments") return check_arguments();
    if (level == "off") return false;
    throw Error(ErrorCode::invalid_value, kBindSetting,
                fmt::format("it is '{}', but must be 'off', 'program' or 'arguments'", level));
  }

 private:
  struct DestroyExpression {
    void operator()(BindApi::Expression expression) const { bind_api()->destroy_expression(&expression); }
  };
  using Expression = std::unique_ptr<void, DestroyExpression>;

  bool check_program() {
    const Definition& definition = function_.definition();
    if (definition.check_program == nullptr) return false;
    const std::optional<Constant> text = constant(0);
    if (text)
      definition.check_program(definition, std::get<std::string>(*text),
                               api_.bind_get_argument_count(info_) - 1);
    return text.has_value();
  }

  bool check_arguments() {
    Call call{function_.definition().name};
    for (idx_t i = 0; i < api_.bind_get_argument_count(info_); ++i) {
      if (is_constant_letter(function_.definition().letter_at(i))) {
        std::optional<Constant> value = constant(i);
        if (!value) return false;
        call.constants.push_back(std::move(*value));
      } else {
        const LogicalType type(api_.expression_return_type(argument(i).get()));
        // A prepared statement's parameter has no type yet.
        if (duckdb_get_type_id(type.get()) == DUCKDB_TYPE_INVALID) return check_program();
        call.add_argument(i, type.get());
      }
    }
    function_.compiled_for(std::move(call));
    return true;
  }

  [[nodiscard]] Expression argument(idx_t position) const {
    if (Expression copy{api_.bind_get_argument(info_, position)}) return copy;
    throw Error(ErrorCode::unsupported, function_.definition().name,
                fmt::format("argument {} holds a subquery, which DuckDB cannot show while it binds\n"
                            "  hint: move the subquery to FROM, or SET {} = 'off'",
                            position + 1, kBindSetting));
  }

  // Nothing if it is null, varies or fails. The rows then decide, if there are any.
  [[nodiscard]] std::optional<Constant> constant(idx_t position) const {
    const Expression expression = argument(position);
    if (!api_.expression_is_foldable(expression.get())) return std::nullopt;
    duckdb_value given = nullptr;
    BindApi::ErrorData failure = api_.expression_fold(context_, expression.get(), &given);
    api_.destroy_error_data(&failure);
    const SqlValue value(given);
    if (value == nullptr || duckdb_is_null_value(given)) return std::nullopt;
    if (function_.definition().letter_at(position) == 'n') return duckdb_get_int64(given);
    return owned_text(duckdb_get_varchar(given));
  }

  const BindApi& api_;
  duckdb_bind_info info_;
  SqlFunction& function_;
  BindApi::ClientContext context_ = nullptr;
};

// The bind data only marks a call whose constants do not vary, so any pointer will do.
void bind_call(duckdb_bind_info info) {
  const BindApi& api = *bind_api();
  guarded([&](const char* message) { api.bind_set_error(info, message); },
          [&] {
            if (!BoundCall(info).check()) return;
            api.set_bind_data(info, api.bind_get_extra_info(info), nullptr);
            api.set_bind_data_copy(info, [](void* mark) { return mark; });
          });
}

void begin_thread(duckdb_init_info info) {
  const BindApi& api = *bind_api();
  auto* memo = api.init_get_bind_data(info) == nullptr ? nullptr : new (std::nothrow) SqlFunction::Memo;
  api.init_set_state(info, memo, [](void* state) { delete static_cast<SqlFunction::Memo*>(state); });
}

}  // namespace

void register_bind_setting(duckdb_connection connection) {
  if (bind_api() == nullptr) return;
  const BindApi& api = *bind_api();
  BindApi::ConfigOption option = api.create_config_option();
  api.config_option_set_name(option, kBindSetting);
  api.config_option_set_description(
      option, "What a scalar function checks as it is bound: off, program or arguments");
  api.config_option_set_default_value(option, SqlValue(duckdb_create_varchar("program")).get());
  const duckdb_state state = api.register_config_option(connection, option);
  api.destroy_config_option(&option);
  if (state != DuckDBSuccess)
    throw Error(ErrorCode::unsupported, kBindSetting, "DuckDB did not take this setting");
}

void set_bind_callbacks(duckdb_scalar_function function) {
  if (bind_api() == nullptr) return;
  bind_api()->set_bind(function, bind_call);
  bind_api()->set_init(function, begin_thread);
}

SqlFunction::Memo* memo_in(duckdb_function_info info) {
  return bind_api() == nullptr ? nullptr : static_cast<SqlFunction::Memo*>(bind_api()->get_state(info));
}

}  // namespace spotweld::duckdb
