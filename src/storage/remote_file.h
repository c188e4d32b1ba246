#pragma once

#include <functional>

#include "storage/input_file.h"
#include "storage/io_task.h"

namespace rubato {

// Fills `out` with a range of one version of a file, or throws. Many run at once, each in an IoTask.
using RangeFetcher = std::function<void(ByteRange range, char* out, const IoTask& task)>;

// A file behind a network: it merges the ranges that it is asked for, and fetches them in parallel.
InputFilePtr makeRemoteFile(std::string path, const FileVersion& version, RangeFetcher fetch);

}  // namespace rubato
