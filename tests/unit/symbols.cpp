#include "support/symbols.hpp"

#include <gtest/gtest.h>

namespace clarify {
namespace {

TEST(Symbols, AWrappedKernelHasTheUsersName) {
  EXPECT_EQ(readableKernelName("_ZTSN4sycl3_V16detail19__pf_kernel_wrapperI5shiftEE"), "shift");
  EXPECT_EQ(readableKernelName("_ZTSN4sycl3_V16detail5RoundILi1E2TmIfLi3EEEE"), "Tm<float, 3>");
  EXPECT_EQ(readableKernelName("_ZTSN4sycl3_V16detail5RoundILi1EEE"), "sycl::detail::Round<1>");
  EXPECT_EQ(readableKernelName("_ZTSN4sycl3_V16detail4FillE"), "sycl::detail::Fill");
  EXPECT_EQ(readableKernelName("_ZTSN3app5ShiftI5PixelEE"), "app::Shift<Pixel>");
}

TEST(Symbols, ALongSymbolThatCannotBeDemangledIsCut) {
  EXPECT_EQ(readableKernelName("_ZTSZZN3app6ReduceI" + std::string(100, '?')), "app::Reduce<...>");
  EXPECT_EQ(readableKernelName("_Z99short"), "_Z99short");
}

TEST(Symbols, AListIsNotSplitInsideATemplate) {
  EXPECT_EQ(splitNames("a,Tm<float, 3>, b,"), (std::vector<std::string>{"a", "Tm<float, 3>", "b"}));
  EXPECT_TRUE(splitNames("").empty());
}

}  // namespace
}  // namespace clarify
