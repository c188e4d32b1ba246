#pragma once

#include "format/text/text_syntax.h"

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

// CSV after RFC 4180, parsed by Arrow. Rows that have no value at all are passed over.
std::shared_ptr<const Syntax> makeCsvSyntax(CsvDialect dialect);

struct CsvRecord {
  std::vector<std::string> fields;
  // With its line break.
  size_t bytes = 0;
};

// These two ignore the dialect's number of columns.
CsvRecord firstCsvRecord(std::string_view text, const CsvDialect& dialect);
// The number of fields of each record that has several.
std::vector<size_t> csvFieldCounts(std::string_view text, const CsvDialect& dialect);

}  // namespace rubato::text
