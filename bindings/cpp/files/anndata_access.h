#pragma once

// Between the public handles of anndata.h and what they hold.

#include <memory>
#include <utility>

#include <spotweld/anndata.h>

#include "runtime/jobs/anndata/element.h"

namespace spotweld::detail {

struct AnnAccess {
  using Element = jobs::anndata::Element;

  static const Element& unwrap(const AnnElement& element) {
    return *static_cast<const Element*>(element.element_.get());
  }
  static AnnElement wrap(Element element) {
    return AnnElement(std::shared_ptr<const void>(std::make_shared<const Element>(std::move(element))));
  }
  static AnnData wrap_root(Element root) { return AnnData(wrap(std::move(root))); }
};

inline const jobs::anndata::Element& element_of(const AnnElement& element) {
  return AnnAccess::unwrap(element);
}

}  // namespace spotweld::detail
