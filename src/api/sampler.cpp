#include "runtime/sampler.hpp"

#include "api/info.hpp"
#include "rules/images.hpp"

namespace clarify::api {
namespace {

CreateObject makeSampler(std::shared_ptr<Context> context, cl_ulong normalized, cl_ulong addressing, cl_ulong filter,
                         std::vector<cl_sampler_properties> properties) {
  rules::checkHasImages(context->deviceFacts());
  rules::checkSampler(normalized, addressing, filter);
  const auto narrow = [](cl_ulong value) { return static_cast<cl_uint>(value); };
  return CreateObject::of(std::make_shared<Sampler>(
      std::move(context),
      Sampler::Description{narrow(normalized), narrow(addressing), narrow(filter), std::move(properties)}));
}

CreateObject createSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter) {
  return makeSampler(resolve<Context>(context, "context"), normalized, addressing, filter, {});
}

CreateObject createSamplerWithProperties(cl_context handle, const cl_sampler_properties* list) {
  const auto context = resolve<Context>(handle, "context");
  const rules::Properties properties =
      rules::readProperties(list,
                            {{CL_SAMPLER_NORMALIZED_COORDS, "CL_SAMPLER_NORMALIZED_COORDS"},
                             {CL_SAMPLER_ADDRESSING_MODE, "CL_SAMPLER_ADDRESSING_MODE"},
                             {CL_SAMPLER_FILTER_MODE, "CL_SAMPLER_FILTER_MODE"}},
                            CL_INVALID_VALUE);
  const auto valueOf = [&](cl_ulong name, cl_ulong fallback) {
    return properties.contains(name) ? properties.at(name) : fallback;
  };
  return makeSampler(context, valueOf(CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE),
                     valueOf(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
                     valueOf(CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST), copyOfProperties(list, properties));
}

std::optional<Info> samplerInfo(const Sampler& sampler, cl_uint query) {
  const Sampler::Description& description = sampler.description();
  switch (query) {
    case CL_SAMPLER_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(sampler));
    case CL_SAMPLER_CONTEXT: return Info::handle(sampler.context().get());
    case CL_SAMPLER_NORMALIZED_COORDS: return Info::of<cl_bool>(description.normalized);
    case CL_SAMPLER_ADDRESSING_MODE: return Info::of<cl_addressing_mode>(description.addressing);
    case CL_SAMPLER_FILTER_MODE: return Info::of<cl_filter_mode>(description.filter);
    case CL_SAMPLER_PROPERTIES: return Info::list(description.properties);
    default: return std::nullopt;
  }
}

}  // namespace

void addSamplerCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateSampler, createSampler);
  CLARIFY_ENTRY(clCreateSamplerWithProperties, createSamplerWithProperties);
  CLARIFY_ENTRY(clRetainSampler, retain<Sampler, "sampler">);
  CLARIFY_ENTRY(clReleaseSampler, release<Sampler, "sampler">);
  CLARIFY_ENTRY(clGetSamplerInfo, getInfo<Sampler, "sampler", samplerInfo>);
}

}  // namespace clarify::api
