#pragma once

#include "rules/transfers.hpp"
#include "runtime/device.hpp"
#include "runtime/mapping_table.hpp"

namespace clarify {

void copyBox(void* to, const Box& toBox, const void* from, const Box& fromBox, const Size3& region);

/// A box of bytes in the host's memory or in a memory object, which it keeps alive.
struct Place {
  Place(const void* host, const Box& box) : start(static_cast<std::byte*>(const_cast<void*>(host))), box(box) {}
  Place(std::shared_ptr<Memory> memory, const Box& box);

  std::byte* start;
  Box box;
  std::shared_ptr<Memory> owner;
};

/// A run of bytes as a box and its region.
constexpr Box lineAt(size_t offset) { return {offset, 0, 0}; }
constexpr Size3 lineOf(size_t bytes) { return {bytes, 1, 1}; }

Work copyWork(Place to, Place from, const Size3& region);
/// Rows hold whole patterns. For an image, `colour` is what the pattern was encoded from.
Work fillWork(Place to, const Size3& region, std::string pattern, std::string colour = {});
/// For commands that only order others, and that keep their objects alive until then.
Work noWork(std::vector<std::shared_ptr<Memory>> kept = {});
Work mapWork(const std::shared_ptr<Memory>& memory, const Mapping& mapping, bool keepsContents);
Work unmapWork(const std::shared_ptr<Memory>& memory, const Mapping& mapping);
Work migrationWork(std::vector<std::shared_ptr<Memory>> objects, cl_mem_migration_flags flags);

}  // namespace clarify
