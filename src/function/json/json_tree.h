#pragma once

#include <deque>
#include <optional>
#include <span>

#include "base/buffer.h"
#include "function/json/json_output.h"

namespace rubato::json {

// A value in a Tree. Its texts are parts of the text that was read, or belong to the tree.
struct Node {
  Token token = Token::kNull;
  // A container's children.
  uint32_t first = 0;
  uint32_t size = 0;
  // A string with its escapes resolved, or any other scalar as it is written.
  std::string_view text;
  // Set in an object's children.
  std::string_view key;
};

enum class KeyOrder : uint8_t { kAsWritten, kSorted };

// Parsed JSON values, in memory that is used again from row to row. Of an object's members with one key,
// the last value counts, in the place of the first.
class Tree {
 public:
  explicit Tree(KeyOrder order = KeyOrder::kAsWritten) : order_(order) {}

  // Forgets all values.
  void clear();
  // The value that starts with this token. It means nothing if the reader has failed.
  Node read(Reader& reader, Token token);
  // An array or object of other nodes, which must not lie in children().
  Node container(Token token, std::span<const Node> children);
  // An empty string that lasts until clear().
  std::string& newText();

  // Good until the tree grows.
  std::span<const Node> children(const Node& node) const { return {nodes_.data() + node.first, node.size}; }
  void append(std::string& out, const Node& node, Astral astral = Astral::kEscaped) const;

  // What json_parse makes of a text, given a sorted tree; false if the text is not one JSON value.
  bool appendCanonical(std::string& out, std::string_view text);

 private:
  std::string_view textOf(const Reader& reader);
  // Returns how many are left.
  size_t arrangeMembers(std::span<Node> members);

  KeyOrder order_;
  PodVector<Node> nodes_;
  // The children of the containers that are still open.
  PodVector<Node> pending_;
  PodVector<uint32_t> byKey_;
  PodVector<Node> sorted_;
  std::deque<std::string> texts_;
  size_t textCount_ = 0;
};

}  // namespace rubato::json
