#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "type/type.h"

namespace rubato::analysis {

struct DeclaredFunction {
  struct Parameter {
    // Unknown for `any`.
    Type type;
    // Written without a size, as `decimal`, so that it takes every size.
    bool anySize = false;
  };

  bool aggregate = false;
  bool deterministic = true;
  std::vector<Parameter> parameters;
  // The last parameter may repeat.
  bool variadic = false;
  Type result;

  bool accepts(std::span<const Type> arguments) const;
};

// The signatures of functions that exist only on a cluster, one a line:
//   [aggregate | volatile] name(type, ... ) -> type
class DeclaredFunctions {
 public:
  // Throws, with the line and the column.
  explicit DeclaredFunctions(std::string_view text);

  // In the order written.
  std::span<const DeclaredFunction> overloadsOf(std::string_view name) const;

 private:
  std::map<std::string, std::vector<DeclaredFunction>, std::less<>> byName_;
};

}  // namespace rubato::analysis
