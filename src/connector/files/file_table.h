#pragma once

#include "connector/files/listing.h"
#include "spi/table_scan.h"

namespace rubato {

// The table of these files, which are not none: every column of any file, matched by name, and then the
// partition columns. Throws, naming the files, if one cannot be read or two disagree.
std::shared_ptr<const ConnectorTable> makeFileTable(TableName name, std::vector<ListedFile> files);

}  // namespace rubato
