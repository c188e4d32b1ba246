#pragma once

#include <map>
#include <string>
#include <vector>

#include "format/data_file.h"

// A text file has no footer, so one pass over it makes one: its columns, and where its blocks of rows
// start. The scan core then reads it as it reads any other file. That pass runs on the current query's
// threads. A name that ends in .gz, .zst or .bz2 means that the file is compressed.
namespace rubato {

// True if the name says CSV, TSV or JSON lines. readDataFile() then finds the dialect and the types.
bool isTextFileName(std::string_view path);
// What the footer of such a file depends on beside its version: the current query's csv_* properties.
// Empty for any other file.
std::string textOptionsKey(std::string_view path);

FileFooterPtr readTextFooter(const InputFile& file);
// Replaces the footers of such files so that columns of one name have one type, which holds all their values.
void agreeOnTextTypes(std::span<FileFooterPtr> footers);

// How a metastore describes the text files of a table or partition.
struct HiveTextLayout {
  // Trino's TEXTFILE, CSV and JSON.
  enum class Format : uint8_t { kTextFile, kCsv, kJson };

  Format format = Format::kTextFile;
  // The data columns. They become the footer's columns, in this order and with these types.
  std::vector<ColumnSchema> columns;
  // The table's and the SerDe's parameters together: "field.delim", "skip.header.line.count", ...
  std::map<std::string, std::string> parameters;

  // Equal only for layouts that read a file alike.
  std::string key() const;
};

DataFile readHiveTextFile(const FileSystemPtr& fileSystem, const std::string& path,
                          const FileVersion& version, const HiveTextLayout& layout);

}  // namespace rubato
