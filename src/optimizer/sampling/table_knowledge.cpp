#include "optimizer/sampling/table_knowledge.h"

#include <utility>

namespace rubato {
namespace {

// The map's node and the pointer's counts.
constexpr size_t kEntryOverhead = 96;

}  // namespace

size_t TableKnowledge::bytes() const {
  const std::scoped_lock lock(mutex_);
  return young_.bytes + old_.bytes;
}

std::shared_ptr<const void> TableKnowledge::findAny(uint64_t key, const void* tag) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = young_.entries.find(key); found != young_.entries.end())
    return found->second.tag == tag ? found->second.fact : nullptr;
  const auto node = old_.entries.extract(key);
  if (!node) return nullptr;
  old_.bytes -= node.mapped().bytes;
  addYoung(key, node.mapped());
  return node.mapped().tag == tag ? node.mapped().fact : nullptr;
}

void TableKnowledge::keepAny(uint64_t key, Entry entry) {
  entry.bytes += kEntryOverhead;
  const std::scoped_lock lock(mutex_);
  if (entry.bytes <= maxBytes_ / 2) addYoung(key, std::move(entry));
}

void TableKnowledge::addYoung(uint64_t key, Entry entry) {
  if (young_.bytes + entry.bytes > maxBytes_ / 2) old_ = std::exchange(young_, {});
  Entry& place = young_.entries[key];
  young_.bytes += entry.bytes - place.bytes;
  place = std::move(entry);
}

}  // namespace rubato
