#include "runtime/handle_table.hpp"

#include <gmock/gmock.h>

#include <future>

namespace clarify {
namespace {

struct Thing final : Object {
  Thing() : Object(ObjectKind::Sampler) {}
};

TEST(HandleTable, LookUpsAreRightWhileTheTableGrowsAndReusesSlots) {
  HandleTable& table = HandleTable::instance();
  const auto shared = std::make_shared<Thing>();
  const void* sharedHandle = table.add(shared, "test");
  const auto churn = [&] {
    size_t wrong = 0;
    for (int i = 0; i < 20000; ++i) {
      auto own = std::make_shared<Thing>();
      const void* handle = table.add(own, "test");
      table.retain(shared);
      if (table.find(handle, ObjectKind::Sampler) != own || table.find(sharedHandle, ObjectKind::Sampler) != shared)
        ++wrong;
      if (table.find(handle, ObjectKind::Event) || table.contains(static_cast<const char*>(handle) + 8)) ++wrong;
      if (!table.release(*shared, "test") || !table.release(*own, "test") || table.release(*own, "test")) ++wrong;
    }
    return wrong;
  };
  std::array<std::future<size_t>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, churn);
  for (auto& thread : threads) EXPECT_EQ(thread.get(), 0);
  EXPECT_EQ(table.referenceCount(*shared), 1);
  table.release(*shared, "last");
  EXPECT_STREQ(table.factsOf(sharedHandle).releasedBy.call, "last");
}

}  // namespace
}  // namespace clarify
