#pragma once

#include <optional>
#include <vector>

#include "function/json/json_reader.h"

namespace rubato::json {

// The path of json_extract and its family: $ and then steps such as .name, [0] and ["any key"]. Each step
// is a key in an object, and in an array an index if it reads as one.
class SimplePath {
 public:
  // Nothing if the text is no path.
  static std::optional<SimplePath> parse(std::string_view text);

  // Reads up to the value that the path leads to, and returns its first token; kInvalid if there is none.
  // Of members with one key, the first counts.
  Token follow(Reader& reader, std::string& buffer) const;

 private:
  struct Step {
    std::string key;
    int64_t index;
  };

  std::vector<Step> steps_;
};

// In an array that has just been opened, moves to the element with this index; false if there is none.
bool seekElement(Reader& reader, int64_t index);

}  // namespace rubato::json
