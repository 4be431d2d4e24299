/* Spotweld's whole C interface, for C99 and later. docs/embedding.md is its manual.
 *
 * A function that can fail gives a status, and leaves its outputs untouched unless that is SPOTWELD_OK. Each
 * handle is freed by its own function, which takes null too. Handles may be freed in any order, since each
 * keeps alive what it needs. Text is UTF-8, and ends with a zero byte.
 *
 * Any number of threads may use a context, a node, a program or a batch program at once. Settings, a worker,
 * and a state that is being changed are for one thread at a time. */

#ifndef SPOTWELD_C_API_H
#define SPOTWELD_C_API_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's C data and stream interfaces. Whichever header comes first defines them. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema*);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray*);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};
#endif

#pragma GCC visibility push(default)

/* Errors */

typedef enum spotweld_status {
  SPOTWELD_OK = 0,
  SPOTWELD_INVALID_PROGRAM = 1, /* Text that does not parse, or a misused name. */
  SPOTWELD_TYPE_MISMATCH = 2,
  SPOTWELD_INVALID_VALUE = 3, /* The types are right and the data is not. A null handle is such. */
  SPOTWELD_OUT_OF_RANGE = 4,
  SPOTWELD_MISSING_KEY = 5,
  SPOTWELD_DIVISION_BY_ZERO = 6,
  SPOTWELD_OVERFLOW = 7,
  SPOTWELD_OUT_OF_MEMORY = 8,
  SPOTWELD_IO = 9,
  SPOTWELD_UNSUPPORTED = 10,
  SPOTWELD_INTERNAL = 11,
  SPOTWELD_CANCELLED = 12,
  SPOTWELD_DEADLINE_EXCEEDED = 13
} spotweld_status;

/* Of this thread's last failure. The message lasts until its next. */
const char* spotweld_error_message(void);
/* The lowest offending position in the input, or -1. */
int64_t spotweld_error_position(void);

/* Such as "1.2.0". */
const char* spotweld_version(void);
/* For the text that a function gives as a `char**`. */
void spotweld_text_free(char* text);

/* Settings and contexts */

typedef struct spotweld_settings spotweld_settings;
typedef struct spotweld_context spotweld_context;

spotweld_status spotweld_settings_new(spotweld_settings** settings);
void spotweld_settings_free(spotweld_settings* settings);
/* docs/settings.md lists the keys. "weld.threads" as "1" keeps all work on the calling thread. */
spotweld_status spotweld_settings_set(spotweld_settings* settings, const char* key, const char* value);

/* Supplies all the memory that "weld.memory.limit" counts. `allocate` gives null to refuse. Any thread may
 * call these, for as long as the context or a result of it lives. */
spotweld_status spotweld_settings_set_allocator(
    spotweld_settings* settings, void* (*allocate)(void* host, size_t size, size_t alignment),
    void (*deallocate)(void* host, void* address, size_t size, size_t alignment), void* host);

/* Runs parallel loops on the host's `threads`. `run` must call `task(work, i)` once for each `i` below
 * `count`, in any order, and wait. Several threads may call it at once, and so may a task. */
spotweld_status spotweld_settings_set_scheduler(spotweld_settings* settings, int threads,
                                                void (*run)(void* host, size_t count,
                                                            void (*task)(void* work, size_t i), void* work),
                                                void* host);

/* Lets programs call `function` with `cudf`. It takes a pointer to each argument, and one to its result.
 * `parameter_types` is a struct of their types, such as "{f64, i32}". */
spotweld_status spotweld_settings_add_function(spotweld_settings* settings, const char* name,
                                               const char* parameter_types, const char* result_type,
                                               void (*function)(void));

/* `settings` may be null, and are not needed afterwards. */
spotweld_status spotweld_context_new(const spotweld_settings* settings, spotweld_context** context);
void spotweld_context_free(spotweld_context* context);
/* `name` is "programs_planned", "kernels_compiled", "kernels_promoted", "kernels_from_disk", "cache_bytes",
 * "most_threads", "peak_bytes", "bytes_spilled", "gpu_launches", "bytes_to_gpu" or "bytes_from_gpu". */
spotweld_status spotweld_context_statistic(const spotweld_context* context, const char* name, int64_t* value);

/* Stopping and watching calls */

typedef struct spotweld_control spotweld_control;

typedef struct spotweld_progress {
  double seconds;
  int64_t loops;     /* How many parallel loops have begun. */
  int64_t rows;      /* Of the latest. */
  int64_t rows_done; /* Of those. */
} spotweld_progress;

spotweld_status spotweld_control_new(spotweld_control** control);
void spotweld_control_free(spotweld_control* control);
/* Stops each call that has this control, now and later. Any thread may call it, and so may a signal handler.
 */
void spotweld_control_cancel(spotweld_control* control);
/* These two hold for the calls and the workers that are given the control afterwards. */
spotweld_status spotweld_control_set_deadline(spotweld_control* control, double seconds_from_now);
/* The call's threads call `report`, one at a time. It gives 0 to cancel. */
spotweld_status spotweld_control_set_progress(spotweld_control* control, double interval_seconds,
                                              int (*report)(void* host, const spotweld_progress* progress),
                                              void* host);

/* Nodes: data, and expressions that are not computed yet */

typedef struct spotweld_node spotweld_node;

void spotweld_node_free(spotweld_node* node);
/* As IR text, such as "vec[f64?]". */
spotweld_status spotweld_node_type(const spotweld_node* node, char** type);

/* A copy of the C value of a scalar type, such as "f64" or "i32?", or of the integers that store a logical
 * type, such as "date" or "decimal[15, 2]". A null pointer gives the null of any type. */
spotweld_status spotweld_scalar(const char* type, const void* value, spotweld_node** node);
spotweld_status spotweld_string(const char* bytes, size_t size, spotweld_node** node);

/* A vector that reads `array` in place. It takes the array over, even if it fails. With no `element_type`,
 * elements are nullable only where the array has nulls. */
spotweld_status spotweld_from_arrow(const struct ArrowSchema* schema, struct ArrowArray* array,
                                    const char* element_type, spotweld_node** node);
/* The same for all of a stream's arrays, end to end. It reads the stream now, and releases it. */
spotweld_status spotweld_from_arrow_stream(struct ArrowArrayStream* stream, const char* element_type,
                                           spotweld_node** node);
/* The same for a stream of any size. It reads only the schema now, which decides what is nullable. The first
 * evaluation that needs the arrays reads them all, and spills what the context's memory should not hold. */
spotweld_status spotweld_from_arrow_deferred(struct ArrowArrayStream* stream, const char* element_type,
                                             spotweld_node** node);
/* The type of the elements of such arrays, nullable wherever the schema says so. */
spotweld_status spotweld_arrow_type(const struct ArrowSchema* schema, char** element_type);

/* Stands for an argument of a program, or of a function. */
spotweld_status spotweld_parameter(const char* name, const char* type, spotweld_node** node);
/* A function, as "map" or "filter" takes one. */
spotweld_status spotweld_function(spotweld_node* const* parameters, size_t count, const spotweld_node* body,
                                  spotweld_node** node);
/* Any operator or function of the language, such as "+", "log", "f64", "checkedcast[i32]" or "map", or an
 * operation, such as "reindex". A combiner is a string, such as "max". */
spotweld_status spotweld_call(const char* name, spotweld_node* const* arguments, size_t count,
                              spotweld_node** node);
/* What a function in IR text gives for these arguments. It fuses with them. */
spotweld_status spotweld_apply(const char* text, spotweld_node* const* arguments, size_t count,
                               spotweld_node** node);
/* `names` may be null. */
spotweld_status spotweld_struct(spotweld_node* const* fields, const char* const* names, size_t count,
                                spotweld_node** node);
/* A field of a struct, or that field of each element of a vector. `field` is its name, or its number, from
 * "0". */
spotweld_status spotweld_field(const spotweld_node* structure, const char* field, spotweld_node** node);

/* Computes a node, and gives one that holds the result. `control` may be null, here and below. */
spotweld_status spotweld_evaluate(const spotweld_context* context, const spotweld_node* node,
                                  const spotweld_control* control, spotweld_node** result);

/* Shares a result: a vector as an array of its elements, a dictionary as one of its entries, and any other as
 * an array of length 1. `wanted`, unless it is null, chooses among the Arrow types that are stored alike. The
 * schema and the array are the caller's to release, and either may be null. */
spotweld_status spotweld_to_arrow(const spotweld_node* result, const struct ArrowSchema* wanted,
                                  struct ArrowSchema* schema, struct ArrowArray* array);
spotweld_status spotweld_to_arrow_stream(const spotweld_node* result, const struct ArrowSchema* wanted,
                                         struct ArrowArrayStream* stream);

/* Programs */

typedef struct spotweld_program spotweld_program;

/* The caller's memory for one column of a result. */
typedef struct spotweld_buffer {
  void* data;        /* Packed scalars. A bool takes a byte. */
  int64_t capacity;  /* In elements. */
  uint8_t* validity; /* An Arrow bitmap of as many bits. Only a nullable column needs one. */
} spotweld_buffer;

spotweld_status spotweld_compile_text(const spotweld_context* context, const char* text,
                                      spotweld_program** program);
spotweld_status spotweld_compile(const spotweld_context* context, spotweld_node* const* parameters,
                                 size_t count, const spotweld_node* body, spotweld_program** program);
void spotweld_program_free(spotweld_program* program);

size_t spotweld_program_parameter_count(const spotweld_program* program);
/* Either output may be null. */
spotweld_status spotweld_program_parameter(const spotweld_program* program, size_t index, char** name,
                                           char** type);
spotweld_status spotweld_program_result_type(const spotweld_program* program, char** type);
/* `stage` is "ir", "optimized", "plan", "kernel", "llvm", "asm", "cuda", "ptx" or "dot". */
spotweld_status spotweld_explain(const spotweld_program* program, const char* stage, char** text);

/* Runs on the context's threads, or on its GPU. */
spotweld_status spotweld_run(const spotweld_program* program, spotweld_node* const* arguments, size_t count,
                             const spotweld_control* control, spotweld_node** result);
/* The same for a vector of numbers or bools into one buffer, or of structs of them into one for each field.
 * If its length is known before its loop runs, a CPU writes there directly. The buffers must not overlap the
 * inputs, and after an error their contents are arbitrary. */
spotweld_status spotweld_run_into(const spotweld_program* program, spotweld_node* const* arguments,
                                  size_t count, const spotweld_control* control,
                                  const spotweld_buffer* buffers, size_t buffer_count, int64_t* length);

/* Substrait, as binary protobuf. What Spotweld lacks is SPOTWELD_UNSUPPORTED. docs/substrait.md has the rest.
 */

/* The rows of a Plan. Each table that it names is a vector of structs, such as spotweld_from_arrow gives. */
spotweld_status spotweld_from_substrait(const void* plan, size_t size, const char* const* table_names,
                                        spotweld_node* const* tables, size_t table_count,
                                        spotweld_node** node);
/* A table with a column for each expression of an ExtendedExpression, and a row for each row of `table`. Of
 * measures, it has one row. */
spotweld_status spotweld_apply_substrait(const void* expressions, size_t size, const spotweld_node* table,
                                         spotweld_node** node);
/* The same as a program, with a parameter for each column that is read, as a batch program needs. */
spotweld_status spotweld_compile_substrait(const spotweld_context* context, const void* expressions,
                                           size_t size, spotweld_program** program);

/* One record batch at a time, in the caller's threads */

typedef struct spotweld_batch_program spotweld_batch_program;
typedef struct spotweld_worker spotweld_worker;
typedef struct spotweld_state spotweld_state;

/* Rows that a call borrows. */
typedef struct spotweld_batch {
  const struct ArrowArray* columns; /* A struct array of the batch program's schema. */
  const uint32_t* selection;        /* The rows that the program is to see, in this order, or null for all. */
  size_t selection_length;          /* 0 if the selection is null. */
} spotweld_batch;

/* Binds each parameter to the constant of its name, or else to the column of its name, and computes what
 * depends only on the constants. `wanted` is the Arrow type of the results, and may be null. */
spotweld_status spotweld_batch_program_new(const spotweld_program* program, const struct ArrowSchema* columns,
                                           const char* const* constant_names, spotweld_node* const* constants,
                                           size_t constant_count, const struct ArrowSchema* wanted,
                                           const spotweld_control* control,
                                           spotweld_batch_program** batch_program);
void spotweld_batch_program_free(spotweld_batch_program* batch_program);
spotweld_status spotweld_batch_program_schema(const spotweld_batch_program* batch_program,
                                              struct ArrowSchema* schema);

/* Compiles machine code now, so that even the first batch runs at full speed. `uses` is 0 for
 * spotweld_worker_run on all rows, or has these bits. Adding by row counts as having a selection. */
enum { SPOTWELD_AS_AGGREGATE = 1, SPOTWELD_WITH_SELECTION = 2 };
spotweld_status spotweld_program_prepare(const spotweld_batch_program* batch_program, unsigned uses,
                                         const spotweld_control* control);

/* A worker holds one thread's scratch memory. After spotweld_program_prepare, a call that is like an earlier
 * one takes no lock and allocates nothing, provided that the last result was released. */
spotweld_status spotweld_worker_new(const spotweld_batch_program* batch_program, spotweld_worker** worker);
/* It holds for each later call, as it is now. Null takes it away. */
spotweld_status spotweld_worker_set_control(spotweld_worker* worker, const spotweld_control* control);
/* What it holds for reuse. That follows its largest batch, and is freed with the worker. */
int64_t spotweld_worker_scratch_bytes(const spotweld_worker* worker);
void spotweld_worker_free(spotweld_worker* worker);
/* Runs the program on this batch alone. The result is the caller's to release. */
spotweld_status spotweld_worker_run(spotweld_worker* worker, const spotweld_batch* batch,
                                    struct ArrowArray* result);
spotweld_status spotweld_worker_run_into(spotweld_worker* worker, const spotweld_batch* batch,
                                         const spotweld_buffer* buffers, size_t buffer_count,
                                         int64_t* length);

/* As an aggregate, the program sees all the rows that a state was given, end to end. A call changes nothing
 * if its batch is refused for its form or its nulls, or if it is stopped before it begins. Any other error
 * spoils each state that the call was to change, and until it is reset, every use of it is then an error. */
spotweld_status spotweld_state_new(const spotweld_batch_program* batch_program, spotweld_state** state);
void spotweld_state_free(spotweld_state* state);
int spotweld_state_is_spoiled(const spotweld_state* state);
spotweld_status spotweld_state_reset(spotweld_state* state);

spotweld_status spotweld_worker_add(spotweld_worker* worker, const spotweld_batch* batch,
                                    spotweld_state* state);
/* Takes a state for each row of the batch, or null to leave the row out. */
spotweld_status spotweld_worker_add_by_row(spotweld_worker* worker, const spotweld_batch* batch,
                                           spotweld_state* const* states);
/* As if `into` were now given the rows of `from`, which stays as it is. */
spotweld_status spotweld_worker_merge(spotweld_worker* worker, spotweld_state* into,
                                      const spotweld_state* from);
/* The program's result for the rows so far, which is the caller's to release. The state stays as it is. */
spotweld_status spotweld_worker_finish(spotweld_worker* worker, const spotweld_state* state,
                                       struct ArrowArray* result);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
