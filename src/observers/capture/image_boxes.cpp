#include "observers/capture/image_boxes.hpp"

namespace clarify::capture {

std::vector<ImageBox> boxesOf(const ImageFacts& image, Range range) {
  const auto [width, height, slices] = image.size;
  const size_t end = range.end / image.pixelBytes;
  std::vector<ImageBox> boxes;
  for (size_t pixel = range.begin / image.pixelBytes; pixel < end; pixel += volumeOf(boxes.back().region)) {
    const Size3 origin = {pixel % width, pixel / width % height, pixel / width / height};
    const size_t rows = origin[0] == 0 ? std::min((end - pixel) / width, height - origin[1]) : 0;
    boxes.push_back({origin, rows == 0 ? Size3{std::min(end - pixel, width - origin[0]), 1, 1} : Size3{width, rows, 1},
                     pixel * image.pixelBytes - range.begin});
  }
  return boxes;
}

}  // namespace clarify::capture
