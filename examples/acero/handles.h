#pragma once

// The C interface in Arrow's manner: handles that free themselves, and failures as `arrow::Status`.

#include <memory>
#include <string>
#include <vector>

#include <arrow/c/abi.h>
#include <arrow/result.h>

#include <spotweld/c_api.h>

namespace example {

inline arrow::Status status_of(spotweld_status status) {
  if (status == SPOTWELD_OK) return arrow::Status::OK();
  return {status == SPOTWELD_OUT_OF_MEMORY ? arrow::StatusCode::OutOfMemory
          : status == SPOTWELD_UNSUPPORTED ? arrow::StatusCode::NotImplemented
          : status == SPOTWELD_CANCELLED   ? arrow::StatusCode::Cancelled
                                           : arrow::StatusCode::Invalid,
          spotweld_error_message()};
}

/// What `make` puts in its last parameter.
template <class Handle, class Make, class... Arguments>
arrow::Result<std::shared_ptr<Handle>> owned(void (*free)(Handle*), Make make, Arguments... arguments) {
  Handle* handle = nullptr;
  ARROW_RETURN_NOT_OK(status_of(make(arguments..., &handle)));
  return std::shared_ptr<Handle>(handle, free);
}

/// An `ArrowSchema` or an `ArrowArray` that Spotweld only borrows.
template <class Struct>
struct Exported : Struct {
  Exported() : Struct{} {}
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    if (this->release != nullptr) this->release(this);
  }
};

using Node = std::shared_ptr<spotweld_node>;
/// A node, or why there is none. The functions below pass a failure on, so that they nest.
using Maybe = arrow::Result<Node>;

inline arrow::Result<std::vector<spotweld_node*>> pointers(const std::vector<Maybe>& nodes) {
  std::vector<spotweld_node*> all;
  for (const Maybe& node : nodes) {
    ARROW_RETURN_NOT_OK(node.status());
    all.push_back(node->get());
  }
  return all;
}

inline Maybe call(const std::string& name, const std::vector<Maybe>& arguments) {
  ARROW_ASSIGN_OR_RAISE(const auto all, pointers(arguments));
  return owned(spotweld_node_free, spotweld_call, name.c_str(), all.data(), all.size());
}

inline Maybe structure(const std::vector<Maybe>& fields, const std::vector<std::string>& names = {}) {
  std::vector<const char*> spelled;
  for (const std::string& name : names) spelled.push_back(name.c_str());
  ARROW_ASSIGN_OR_RAISE(const auto all, pointers(fields));
  return owned(spotweld_node_free, spotweld_struct, all.data(), names.empty() ? nullptr : spelled.data(),
               all.size());
}

inline Maybe field(const Maybe& whole, std::size_t index) {
  ARROW_RETURN_NOT_OK(whole.status());
  return owned(spotweld_node_free, spotweld_field, whole->get(), std::to_string(index).c_str());
}

inline Maybe parameter(const std::string& name, const std::string& type) {
  return owned(spotweld_node_free, spotweld_parameter, name.c_str(), type.c_str());
}

inline Maybe text(std::string_view bytes) {
  return owned(spotweld_node_free, spotweld_string, bytes.data(), bytes.size());
}

/// Calls "map" or "filter" with a function whose body `build` makes of an element.
template <class Build>
Maybe each(const std::string& name, const Maybe& vector, const Build& build) {
  ARROW_RETURN_NOT_OK(vector.status());
  ARROW_ASSIGN_OR_RAISE(const auto type, owned(spotweld_text_free, spotweld_node_type, vector->get()));
  const std::string_view spelled = type.get();  // "vec[T]"
  ARROW_ASSIGN_OR_RAISE(const Node element,
                        parameter("x", std::string(spelled.substr(4, spelled.size() - 5))));
  ARROW_ASSIGN_OR_RAISE(const Node body, build(element));
  spotweld_node* only = element.get();
  return call(name, {vector, owned(spotweld_node_free, spotweld_function, &only, 1, body.get())});
}

}  // namespace example
