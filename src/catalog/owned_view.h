#pragma once

#include <string>

#include "catalog/table.h"

namespace rubato {

// Implemented by a Table that is a view whose catalog records who made it.
class OwnedView {
 public:
  virtual ~OwnedView() = default;
  virtual std::string owner() const = 0;
};

// The user that a view runs as. Empty if that is whoever uses it.
inline std::string definerOf(const Table& view) {
  const auto* owned = dynamic_cast<const OwnedView*>(&view);
  return owned && !view.view()->runsAsInvoker ? owned->owner() : std::string();
}

}  // namespace rubato
