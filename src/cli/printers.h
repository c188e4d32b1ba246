#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cli/file_io.h"
#include "engine/engine.h"

namespace rubato {

// Writes one result in one of the Trino CLI's formats.
class Printer : public ResultSink {
 public:
  // After the last row, if the statement succeeded.
  virtual void finish() {}
};

// "ALIGNED", "CSV", ...
std::vector<std::string> outputFormatNames();
std::unique_ptr<Printer> makePrinter(std::string_view format, Output& output);

}  // namespace rubato
