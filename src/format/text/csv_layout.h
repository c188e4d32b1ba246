#pragma once

#include <optional>

#include "format/text/csv_syntax.h"
#include "format/text/text_source.h"

namespace rubato::text {

// The session's csv_* properties.
struct CsvOptions {
  static CsvOptions ofCurrentQuery();

  std::optional<char> delimiter;
  char quote = '"';
  std::optional<bool> header;
  uint64_t skippedLines = 0;
  std::string encoding;
  std::optional<char> decimalSeparator;
  std::string nullText;
  bool padsShortRows = false;
  bool infersTypes = true;
};

struct CsvLayout {
  CsvDialect dialect;
  // Empty where the file gives none.
  std::vector<std::string> names;
  // Where the rows start.
  uint64_t start = 0;
};

// Works out from a file's first lines what the options leave open. Throws rather than guess.
CsvLayout findCsvLayout(const InputFile& file, const TextCoding& coding, const CsvOptions& options,
                        char usualDelimiter);

// Throws a Fault unless the text is UTF-8 without zero bytes, which are a sign of UTF-16.
void checkReadable(std::string_view text);

}  // namespace rubato::text
