#include "refusals.hpp"

namespace {

TEST_F(Refusals, CreatingBuffers) {
  REFUSED(INVALID_PROPERTY, "bad-property",
          clCreateBufferWithProperties(context, list({7, 1, 0}), 0, 4, nullptr, &error));
  REFUSED(INVALID_VALUE, "unknown-flags", clCreateBuffer(context, 1 << 20, 4, nullptr, &error));
  for (const cl_mem_flags flags :
       {CL_MEM_READ_WRITE | CL_MEM_READ_ONLY, CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY,
        CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR}) {
    REFUSED(INVALID_VALUE, "conflicting-flags", clCreateBuffer(context, flags, 4, data, &error));
  }
  REFUSED(INVALID_BUFFER_SIZE, "zero-size", clCreateBuffer(context, 0, 0, nullptr, &error));
  REFUSED(INVALID_BUFFER_SIZE, "allocation-too-large", clCreateBuffer(context, 0, SIZE_MAX, nullptr, &error));
  REFUSED(INVALID_HOST_PTR, "host-pointer-mismatch", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, nullptr, &error));
  REFUSED(INVALID_HOST_PTR, "host-pointer-mismatch", clCreateBuffer(context, 0, 4, data, &error));
  void* shared = clSVMAlloc(context, 0, 16, 0);
  REFUSED(INVALID_BUFFER_SIZE, "range-out-of-bounds", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 32, shared, &error));
  REFUSED(INVALID_VALUE, "null-parameter", clSetMemObjectDestructorCallback(buffer, nullptr, nullptr));
  REFUSED(INVALID_VALUE, "query-size", clGetMemObjectInfo(buffer, CL_MEM_SIZE, 4, data, nullptr));
  REFUSED(INVALID_VALUE, "", clGetMemObjectInfo(buffer, 0, 8, data, nullptr));
}

TEST_F(Refusals, CreatingSubBuffers) {
  const auto part = [&](cl_mem parent, cl_mem_flags flags, cl_buffer_region region) {
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  };
  REFUSED(INVALID_MEM_OBJECT, "wrong-handle-kind", part(image, 0, {0, 4}));
  REFUSED(INVALID_MEM_OBJECT, "nested-sub-buffer", part(own(part(buffer, 0, {0, 8})), 0, {0, 4}));
  for (const auto& flags :
       std::vector<std::pair<cl_mem_flags, cl_mem_flags>>{{CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE},
                                                          {CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY},
                                                          {CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY},
                                                          {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY},
                                                          {CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY}}) {
    REFUSED(INVALID_VALUE, "flags-exceed-parent", part(newBuffer(8, flags.first), flags.second, {0, 4}));
  }
  REFUSED(INVALID_VALUE, "unknown-flags", part(buffer, CL_MEM_ALLOC_HOST_PTR, {0, 4}));
  REFUSED(INVALID_VALUE, "unknown-constant", clCreateSubBuffer(buffer, 0, 0, data, &error));
  REFUSED(INVALID_VALUE, "null-parameter", clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, nullptr, &error));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", part(buffer, 0, {128, SIZE_MAX}));
  REFUSED(INVALID_BUFFER_SIZE, "zero-size", part(buffer, 0, {0, 0}));
  REFUSED(MISALIGNED_SUB_BUFFER_OFFSET, "misaligned-sub-buffer", part(buffer, 0, {4, 4}));
}

TEST_F(Refusals, TransferringBuffers) {
  cl_mem hidden = newBuffer(8, CL_MEM_HOST_NO_ACCESS);
  cl_context other = own(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error));
  cl_mem foreign = own(clCreateBuffer(other, 0, 8, nullptr, &error));
  REFUSED(INVALID_CONTEXT, "context-mismatch", clEnqueueReadBuffer(queue, foreign, CL_TRUE, 0, 4, data, NO_EVENTS));
  REFUSED(INVALID_MEM_OBJECT, "null-handle", clEnqueueReadBuffer(queue, nullptr, CL_TRUE, 0, 4, data, NO_EVENTS));
  REFUSED(INVALID_VALUE, "range-out-of-bounds",
          clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, data, NO_EVENTS));
  REFUSED(INVALID_VALUE, "null-parameter", clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, nullptr, NO_EVENTS));
  REFUSED(INVALID_OPERATION, "host-access-denied", clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, data, NO_EVENTS));
  REFUSED(INVALID_OPERATION, "host-access-denied", clEnqueueWriteBuffer(queue, hidden, CL_TRUE, 0, 4, data, NO_EVENTS));
  cl_event failed = newUserEvent();
  OK(clSetUserEventStatus(failed, -1));
  REFUSED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "awaited-event-failed",
          clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, 1, &failed, nullptr));

  REFUSED(INVALID_VALUE, "range-out-of-bounds", clEnqueueCopyBuffer(queue, hidden, buffer, 0, 0, 16, NO_EVENTS));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", clEnqueueCopyBuffer(queue, buffer, hidden, 0, 0, 16, NO_EVENTS));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap", clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, NO_EVENTS));
  const cl_buffer_region region{128, 16};
  cl_mem part = own(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap", clEnqueueCopyBuffer(queue, buffer, part, 120, 0, 16, NO_EVENTS));

  REFUSED(INVALID_VALUE, "range-out-of-bounds", clEnqueueFillBuffer(queue, hidden, data, 4, 0, 16, NO_EVENTS));
  REFUSED(INVALID_VALUE, "null-parameter", clEnqueueFillBuffer(queue, buffer, nullptr, 4, 0, 16, NO_EVENTS));
  for (const size_t bytes : {0, 3, 256}) {
    REFUSED(INVALID_VALUE, "bad-fill-pattern", clEnqueueFillBuffer(queue, buffer, data, bytes, 0, 768, NO_EVENTS));
  }
  REFUSED(INVALID_VALUE, "bad-fill-pattern", clEnqueueFillBuffer(queue, buffer, data, 4, 2, 16, NO_EVENTS));
  REFUSED(INVALID_VALUE, "bad-fill-pattern", clEnqueueFillBuffer(queue, buffer, data, 4, 0, 18, NO_EVENTS));

  REFUSED(INVALID_VALUE, "empty-list", clEnqueueMigrateMemObjects(queue, 0, &buffer, 0, NO_EVENTS));
  REFUSED(INVALID_VALUE, "unknown-flags", clEnqueueMigrateMemObjects(queue, 1, &buffer, 8, NO_EVENTS));
  REFUSED(INVALID_CONTEXT, "context-mismatch", clEnqueueMigrateMemObjects(queue, 1, &foreign, 0, NO_EVENTS));
}

TEST_F(Refusals, TransferringRectangles) {
  const size_t* origin = zeros.data();
  const auto read = [&](const size_t* from, const size_t* to, const size_t* region, const Sizes& pitches) {
    return clEnqueueReadBufferRect(queue, buffer, CL_TRUE, from, to, region, pitches[0], pitches[1], pitches[2],
                                   pitches[3], data, NO_EVENTS);
  };
  REFUSED(INVALID_VALUE, "null-parameter", read(nullptr, origin, ones.data(), {0, 0, 0, 0}));
  REFUSED(INVALID_VALUE, "null-parameter", read(origin, nullptr, ones.data(), {0, 0, 0, 0}));
  REFUSED(INVALID_VALUE, "null-parameter", read(origin, origin, nullptr, {0, 0, 0, 0}));
  REFUSED(INVALID_VALUE, "zero-size", read(origin, origin, list({4, 4, 0}), {0, 0, 0, 0}));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", read(origin, origin, list({64, 64, 1}), {0, 0, 0, 0}));
  for (const Sizes& pitches :
       std::vector<Sizes>{{2, 0, 0, 0}, {4, 8, 0, 0}, {4, 18, 0, 0}, {0, 0, 2, 0}, {0, 0, 4, 8}, {0, 0, 4, 18}}) {
    REFUSED(INVALID_VALUE, "bad-pitch", read(origin, origin, list({4, 4, 1}), pitches));
  }
  const auto copy = [&](const size_t* to, size_t toPitch) {
    return clEnqueueCopyBufferRect(queue, buffer, buffer, origin, to, list({4, 4, 1}), 8, 0, toPitch, 0, NO_EVENTS);
  };
  REFUSED(INVALID_VALUE, "bad-pitch", copy(list({512, 0, 0}), 16));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", copy(list({1020, 0, 0}), 8));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap", copy(list({3, 3, 0}), 8));
}

TEST_F(Refusals, Mapping) {
  const auto map = [&](cl_mem memory, cl_map_flags flags, size_t bytes) {
    return clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, 0, bytes, NO_EVENTS, &error);
  };
  REFUSED(INVALID_VALUE, "range-out-of-bounds", map(buffer, CL_MAP_READ, 2048));
  REFUSED(INVALID_VALUE, "zero-size", map(buffer, CL_MAP_READ, 0));
  REFUSED(INVALID_VALUE, "unknown-flags", map(buffer, 8, 4));
  REFUSED(INVALID_VALUE, "conflicting-flags", map(buffer, CL_MAP_READ | CL_MAP_WRITE_INVALIDATE_REGION, 4));
  REFUSED(INVALID_OPERATION, "host-access-denied", map(newBuffer(4, CL_MEM_HOST_WRITE_ONLY), CL_MAP_READ, 4));
  REFUSED(INVALID_OPERATION, "host-access-denied", map(newBuffer(4, CL_MEM_HOST_READ_ONLY), CL_MAP_WRITE, 4));
  REFUSED(INVALID_VALUE, "pointer-not-mapped", clEnqueueUnmapMemObject(queue, buffer, data, NO_EVENTS));
  map(buffer, CL_MAP_WRITE, 4);
  REFUSED(INVALID_OPERATION, "overlapping-maps", map(buffer, CL_MAP_WRITE, 8));

  const auto mapImage = [&](cl_mem memory, size_t* rowPitch) {
    return clEnqueueMapImage(queue, memory, CL_TRUE, CL_MAP_READ, zeros.data(), ones.data(), rowPitch, nullptr,
                             NO_EVENTS, &error);
  };
  REFUSED(INVALID_MEM_OBJECT, "wrong-handle-kind", mapImage(buffer, &size));
  REFUSED(INVALID_VALUE, "null-parameter", mapImage(image, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter", mapImage(newImage(rgba, {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}), &size));
}

TEST_F(Refusals, CreatingImagesAndSamplers) {
  const auto create = [&](cl_mem_flags flags, cl_image_format format, cl_image_desc description,
                          cl_mem parent = nullptr) {
    description.mem_object = parent;
    return clCreateImage(context, flags, &format, &description, flags & CL_MEM_COPY_HOST_PTR ? data : nullptr, &error);
  };
  const cl_image_desc flat{CL_MEM_OBJECT_IMAGE2D, 8, 8};
  REFUSED(INVALID_IMAGE_FORMAT_DESCRIPTOR, "null-parameter",
          clCreateImage(context, 0, nullptr, &flat, nullptr, &error));
  REFUSED(INVALID_IMAGE_DESCRIPTOR, "null-parameter", clCreateImage(context, 0, &rgba, nullptr, nullptr, &error));
  REFUSED(INVALID_HOST_PTR, "host-pointer-mismatch", clCreateImage(context, 0, &rgba, &flat, data, &error));
  REFUSED(INVALID_PROPERTY, "bad-property",
          clCreateImageWithProperties(context, list({7, 1, 0}), 0, &rgba, &flat, nullptr, &error));
  REFUSED(INVALID_IMAGE_FORMAT_DESCRIPTOR, "invalid-image-format", create(0, {CL_BGRA, CL_FLOAT}, flat));
  REFUSED(IMAGE_FORMAT_NOT_SUPPORTED, "unsupported-image-format", create(0, {CL_sRGBA, CL_UNORM_INT8}, flat));
  REFUSED(INVALID_IMAGE_DESCRIPTOR, "unknown-constant", create(0, rgba, {CL_MEM_OBJECT_BUFFER, 8}));
  REFUSED(INVALID_IMAGE_SIZE, "image-size", create(0, rgba, {CL_MEM_OBJECT_IMAGE2D, 8, 0}));
  REFUSED(INVALID_IMAGE_SIZE, "image-size", create(0, rgba, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 8, 0, 0, 1 << 20}));
  REFUSED(INVALID_IMAGE_DESCRIPTOR, "bad-image-descriptor", create(0, rgba, {CL_MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 32}));
  REFUSED(INVALID_IMAGE_DESCRIPTOR, "bad-pitch",
          create(CL_MEM_COPY_HOST_PTR, rgba, {CL_MEM_OBJECT_IMAGE2D, 8, 8, 0, 0, 33}));
  REFUSED(INVALID_IMAGE_DESCRIPTOR, "bad-image-descriptor", create(0, rgba, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 8}));
  REFUSED(INVALID_IMAGE_SIZE, "image-size", create(0, rgba, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 512}, buffer));
  REFUSED(INVALID_VALUE, "flags-exceed-parent",
          create(CL_MEM_READ_WRITE, rgba, flat, newBuffer(256, CL_MEM_READ_ONLY)));
  REFUSED(INVALID_VALUE, "unknown-flags", create(CL_MEM_ALLOC_HOST_PTR, rgba, flat, buffer));
  REFUSED(INVALID_IMAGE_FORMAT_DESCRIPTOR, "image-format-mismatch", create(0, {CL_R, CL_FLOAT}, flat, image));
  REFUSED(INVALID_IMAGE_SIZE, "bad-pitch",
          clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &rgba, 8, 8, 4, data, &error));
  REFUSED(INVALID_IMAGE_SIZE, "image-size", clCreateImage3D(context, 0, &rgba, 8, 8, 1, 0, 0, nullptr, &error));
  REFUSED(INVALID_MEM_OBJECT, "wrong-handle-kind", clGetImageInfo(buffer, CL_IMAGE_WIDTH, 8, data, nullptr));

  cl_image_format format{};
  REFUSED(INVALID_VALUE, "unknown-flags",
          clGetSupportedImageFormats(context, 1 << 20, CL_MEM_OBJECT_IMAGE2D, 1, &format, nullptr));
  REFUSED(INVALID_VALUE, "unknown-constant", clGetSupportedImageFormats(context, 0, 0, 1, &format, nullptr));
  REFUSED(INVALID_VALUE, "output-list-too-short",
          clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE2D, 0, &format, nullptr));

  REFUSED(INVALID_VALUE, "unknown-constant", clCreateSampler(context, 2, CL_ADDRESS_NONE, CL_FILTER_NEAREST, &error));
  REFUSED(INVALID_VALUE, "unknown-constant", clCreateSampler(context, CL_TRUE, CL_ADDRESS_NONE, 0, &error));
  REFUSED(INVALID_VALUE, "bad-property",
          clCreateSamplerWithProperties(
              context, list({CL_SAMPLER_NORMALIZED_COORDS, 1, CL_SAMPLER_NORMALIZED_COORDS, 1, 0}), &error));
}

TEST_F(Refusals, TransferringImages) {
  const size_t* origin = zeros.data();
  const auto read = [&](cl_mem memory, const size_t* from, const size_t* region, size_t slicePitch = 0) {
    return clEnqueueReadImage(queue, memory, CL_TRUE, from, region, 0, slicePitch, data, NO_EVENTS);
  };
  REFUSED(INVALID_VALUE, "null-parameter", read(image, nullptr, ones.data()));
  REFUSED(INVALID_VALUE, "null-parameter", read(image, origin, nullptr));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", read(image, origin, list({9, 1, 1})));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", read(image, list({0, 0, 1}), ones.data()));
  REFUSED(INVALID_VALUE, "bad-pitch", read(image, origin, ones.data(), 64));
  REFUSED(INVALID_OPERATION, "host-access-denied",
          read(newImage(rgba, {CL_MEM_OBJECT_IMAGE1D, 1}, nullptr, CL_MEM_HOST_NO_ACCESS), origin, ones.data()));
  REFUSED(INVALID_VALUE, "null-parameter",
          clEnqueueWriteImage(queue, image, CL_TRUE, origin, ones.data(), 0, 0, nullptr, NO_EVENTS));
  REFUSED(INVALID_VALUE, "null-parameter", clEnqueueFillImage(queue, image, nullptr, origin, ones.data(), NO_EVENTS));

  cl_mem floats = newImage({CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE2D, 8, 8});
  REFUSED(IMAGE_FORMAT_MISMATCH, "image-format-mismatch",
          clEnqueueCopyImage(queue, image, floats, origin, origin, ones.data(), NO_EVENTS));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap",
          clEnqueueCopyImage(queue, image, image, origin, list({1, 1, 0}), list({2, 2, 1}), NO_EVENTS));
  REFUSED(INVALID_VALUE, "range-out-of-bounds",
          clEnqueueCopyImageToBuffer(queue, image, buffer, origin, ones.data(), 1022, NO_EVENTS));
  REFUSED(INVALID_VALUE, "range-out-of-bounds",
          clEnqueueCopyBufferToImage(queue, buffer, image, 1022, origin, ones.data(), NO_EVENTS));
  cl_image_desc view{CL_MEM_OBJECT_IMAGE1D_BUFFER, 8};
  view.mem_object = buffer;
  REFUSED(INVALID_MEM_OBJECT, "copy-overlap",
          clEnqueueCopyBufferToImage(queue, buffer, newImage(rgba, view), 512, origin, ones.data(), NO_EVENTS));
}

TEST_F(Refusals, SharedVirtualMemory) {
  REFUSED(NO_CODE, "conflicting-flags", clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 4, 0));
  REFUSED(NO_CODE, "unknown-flags", clSVMAlloc(context, CL_MEM_USE_HOST_PTR, 4, 0));
  REFUSED(NO_CODE, "zero-size", clSVMAlloc(context, 0, 0, 0));
  REFUSED(NO_CODE, "allocation-too-large", clSVMAlloc(context, 0, SIZE_MAX, 0));
  REFUSED(NO_CODE, "bad-svm-alignment", clSVMAlloc(context, 0, 4, 3));
  auto* shared = static_cast<char*>(clSVMAlloc(context, 0, 64, 0));
  const void* pointer = shared;
  REFUSED(INVALID_VALUE, "list-count-mismatch", clEnqueueSVMFree(queue, 1, nullptr, nullptr, nullptr, NO_EVENTS));
  REFUSED(INVALID_VALUE, "null-parameter", clEnqueueSVMMemcpy(queue, CL_TRUE, nullptr, shared, 4, NO_EVENTS));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap", clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 2, shared, 4, NO_EVENTS));
  REFUSED(INVALID_VALUE, "bad-fill-pattern", clEnqueueSVMMemFill(queue, shared + 2, data, 4, 4, NO_EVENTS));
  REFUSED(INVALID_VALUE, "zero-size", clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, 0, NO_EVENTS));
  REFUSED(INVALID_VALUE, "unknown-flags", clEnqueueSVMMap(queue, CL_TRUE, 8, shared, 4, NO_EVENTS));
  REFUSED(INVALID_VALUE, "not-svm-pointer", clEnqueueSVMUnmap(queue, nullptr, NO_EVENTS));
  REFUSED(INVALID_VALUE, "empty-list", clEnqueueSVMMigrateMem(queue, 0, &pointer, nullptr, 0, NO_EVENTS));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", clEnqueueSVMMigrateMem(queue, 1, &pointer, list({65}), 0, NO_EVENTS));
}

}  // namespace
