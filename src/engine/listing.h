#pragma once

#include "engine/statement_context.h"

namespace rubato {

// The answer to a SHOW or DESCRIBE.
struct Listing {
  std::vector<ColumnSchema> columns;
  ValueRows rows;

  // All of type varchar.
  static Listing ofText(std::initializer_list<std::string_view> headings);
  void addText(std::initializer_list<std::string_view> texts);
  // Trino makes some listings from literals, so that each varchar is as long as its longest text.
  Listing fitted() &&;
};

// show_functions.cpp
Listing listFunctions();

}  // namespace rubato
