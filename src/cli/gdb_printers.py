"""Teaches gdb to print images, and to show vectors of bytes as numbers."""
from __future__ import annotations

import re
import struct
from collections.abc import Callable, Iterator
from typing import Any

import gdb

ImageFormats = Callable[[], list[dict[str, Any]]]

# The members of ImageArgument in protocol/launch_abi.hpp.
IMAGE_ARGUMENT = struct.Struct("3Q4i")


class Image:
    """Pixels are shown as they are stored, so the channels of CL_UNORM_INT8 go from 0 to 255."""

    def __init__(self, value: Any, formats: ImageFormats) -> None:
        argument = gdb.selected_inferior().read_memory(int(value), IMAGE_ARGUMENT.size).tobytes()
        self.pixels, self.row_pitch, self.slice_pitch, width, height, depth, layers = IMAGE_ARGUMENT.unpack(argument)
        self.size = (width, height, depth * layers)
        self.format = next((known for known in formats() if known["pixels"] == self.pixels), None)

    def pixel_type(self) -> Any:
        if not self.format:
            raise gdb.GdbError("That is no image of this launch.")
        name, size = self.format["type"], self.format["pixel_bytes"]
        digits = re.search(r"INT(8|16|32)$", name)
        bits = int(digits[1]) if digits else {"CL_FLOAT": 32, "CL_HALF_FLOAT": 16}.get(name, 8 * size)
        channel = gdb.selected_frame().architecture().integer_type(bits, name.startswith(("CL_SNORM", "CL_SIGNED")))
        return (gdb.lookup_type("float") if name == "CL_FLOAT" else channel).vector(8 * size // bits - 1)

    def row(self, y: int, z: int) -> Any:
        address = gdb.Value(self.pixels + z * self.slice_pitch + y * self.row_pitch)
        return address.cast(self.pixel_type().array(self.size[0] - 1).pointer()).dereference()

    def to_string(self) -> str:
        if not self.format:
            return "<an image that is not set yet>"
        size = "x".join(map(str, self.size if self.size[2] > 1 else self.size[:2]))
        return f"{size} image of {self.format['order']}, {self.format['type']}"

    def children(self) -> Iterator[tuple[str, Any]]:
        for z in range(self.size[2] if self.format else 0):
            for y in range(self.size[1]):
                yield f"row {y}" if self.size[2] == 1 else f"row {y},{z}", self.row(y, z)


class Pixel(gdb.Function):
    """The stored channels of one pixel: $pixel(IMAGE, X[, Y[, Z]])"""

    def __init__(self, formats: ImageFormats) -> None:
        super().__init__("pixel")
        self.formats = formats

    def invoke(self, value: Any, x: Any, y: Any = 0, z: Any = 0) -> Any:
        image, place = Image(value, self.formats), (int(x), int(y), int(z))
        if not all(0 <= index < size for index, size in zip(place, image.size)):
            raise gdb.GdbError(f"That is outside the {image.to_string()}.")
        return image.row(place[1], place[2])[place[0]]


class ByteVector:
    def __init__(self, value: Any) -> None:
        self.value = value

    def to_string(self) -> str:
        last = self.value.type.strip_typedefs().range()[1]
        return "{" + ", ".join(str(int(self.value[index])) for index in range(last + 1)) + "}"


def register(formats: ImageFormats) -> None:
    def find_printer(value: Any) -> Image | ByteVector | None:
        kind = value.type.strip_typedefs()
        if kind.code == gdb.TYPE_CODE_ARRAY and "vector_size" in str(kind) and kind.target().sizeof == 1:
            return ByteVector(value)
        is_image = kind.code == gdb.TYPE_CODE_PTR and (kind.target().tag or "").startswith("opencl_image")
        return Image(value, formats) if is_image and not value.is_optimized_out and int(value) else None

    gdb.pretty_printers.append(find_printer)
    Pixel(formats)
