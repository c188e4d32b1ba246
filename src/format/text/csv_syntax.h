#pragma once

#include "format/text/text_syntax.h"
#include "storage/module.h"

namespace rubato::text {

struct CsvDialect {
  char delimiter = ',';
  // Zero for none.
  char quote = '"';
  size_t columns = 1;
  // Beside an empty field without quotes.
  std::string nullText;
  bool padsShortRows = false;
  // The characters that may start a fraction.
  std::string points = ".";
};

struct CsvRecord {
  std::vector<std::string> fields;
  // With its line break.
  size_t bytes = 0;
};

// What the module "csv" exports: CSV after RFC 4180, parsed by Arrow.
struct CsvParser {
  static const CsvParser& get() { return loadModule<CsvParser>("csv"); }

  // Rows that have no value at all are passed over.
  std::shared_ptr<const Syntax> (*makeSyntax)(CsvDialect dialect);
  // These two ignore the dialect's number of columns.
  CsvRecord (*firstRecord)(std::string_view text, const CsvDialect& dialect);
  // The number of fields of each record that has several.
  std::vector<size_t> (*fieldCounts)(std::string_view text, const CsvDialect& dialect);
};

}  // namespace rubato::text
