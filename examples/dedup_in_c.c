/* Groups near-duplicate text files through the C interface, and prints for each the first of its group.
 *
 *   dedup_in_c FILE...
 */

#include <stdio.h>
#include <stdlib.h>

#include <spotweld/c_api.h>

static void check(spotweld_status status) {
  if (status == SPOTWELD_OK) return;
  fprintf(stderr, "%s\n", spotweld_error_message());
  exit(1);
}

static void* resized(void* memory, size_t size) {
  void* moved = realloc(memory, size);
  if (moved != NULL) return moved;
  perror("realloc");
  exit(1);
}

/* The texts as an Arrow array of large binaries: no validity, offsets, and bytes. */

static void release_texts(struct ArrowArray* array) {
  free((void*)array->buffers[1]);
  free((void*)array->buffers[2]);
  free((void*)array->buffers);
  array->release = NULL;
}

static struct ArrowArray read_texts(char** paths, int count) {
  enum { kBlock = 65536 };
  int64_t* offsets = resized(NULL, (count + 1) * sizeof(int64_t));
  char* bytes = NULL;
  size_t size = 0;
  offsets[0] = 0;
  for (int i = 0; i < count; ++i) {
    FILE* file = fopen(paths[i], "rb");
    while (file != NULL && !feof(file) && !ferror(file)) {
      bytes = resized(bytes, size + kBlock);
      size += fread(bytes + size, 1, kBlock, file);
    }
    if (file == NULL || ferror(file) || fclose(file) != 0) {
      perror(paths[i]);
      exit(1);
    }
    offsets[i + 1] = (int64_t)size;
  }
  const void** buffers = (const void**)resized(NULL, 3 * sizeof(void*));
  buffers[0] = NULL;
  buffers[1] = offsets;
  buffers[2] = bytes;
  return (struct ArrowArray){.length = count, .n_buffers = 3, .buffers = buffers, .release = release_texts};
}

static void release_schema(struct ArrowSchema* schema) { schema->release = NULL; }

static spotweld_node* scalar(const char* type, const void* value) {
  spotweld_node* node = NULL;
  check(spotweld_scalar(type, value, &node));
  return node;
}

/* A node keeps what it needs of its arguments, so their handles can go at once. */
static spotweld_node* call(const char* name, spotweld_node** arguments, size_t count) {
  spotweld_node* node = NULL;
  check(spotweld_call(name, arguments, count, &node));
  for (size_t i = 0; i < count; ++i) spotweld_node_free(arguments[i]);
  return node;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s FILE...\n", argv[0]);
    return 2;
  }
  const struct ArrowSchema schema = {.format = "Z", .release = release_schema};
  struct ArrowArray array = read_texts(argv + 1, argc - 1);
  spotweld_node* texts = NULL;
  check(spotweld_from_arrow(&schema, &array, NULL, &texts));

  const double threshold = 0.8;
  spotweld_node* groups = call("near_duplicates", (spotweld_node*[]){texts, scalar("f64", &threshold)}, 2);

  spotweld_context* context = NULL;
  spotweld_node* result = NULL;
  struct ArrowArray firsts;
  check(spotweld_context_new(NULL, &context));
  check(spotweld_evaluate(context, groups, NULL, &result));
  check(spotweld_to_arrow(result, NULL, NULL, &firsts));
  spotweld_node_free(groups);
  spotweld_node_free(result);
  spotweld_context_free(context);

  for (int i = 1; i < argc; ++i)
    printf("%s\t%s\n", argv[i], argv[1 + ((const int64_t*)firsts.buffers[1])[i - 1]]);
  firsts.release(&firsts);
  return 0;
}
