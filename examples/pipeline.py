# Frames go through a pipeline of two queues, with habits that waste time. Run it with:
#   clarify run --times --trace pipeline.html -- /usr/bin/python3 examples/pipeline.py
import numpy as np
import pyopencl as cl

SOURCE = """
kernel void blur(global const float* in, global const float* weights, global float* out) {
  int i = get_global_id(0), count = get_global_size(0);
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += in[min(i + k, count - 1)];
  out[i] = sum * weights[i];
}
kernel void tone(global float* pixels) { pixels[get_global_id(0)] = pow(pixels[get_global_id(0)], 0.45f); }
"""
PIXELS = 1 << 20

context = cl.create_some_context(interactive=False)
transfers, kernels = cl.CommandQueue(context), cl.CommandQueue(context)
frame, weights, result = (cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * PIXELS) for _ in range(3))
mask, picture = np.full(PIXELS, 1 / 16, np.float32), np.empty(PIXELS, np.float32)

for number in range(12):
    program = cl.Program(context, SOURCE).build()
    blur, tone = program.blur, program.tone
    pixels = np.random.default_rng(number).random(PIXELS, np.float32)
    uploads = [cl.enqueue_copy(transfers, frame, pixels, is_blocking=False),
               cl.enqueue_copy(transfers, weights, mask, is_blocking=False)]
    blur(kernels, (PIXELS,), None, frame, weights, result, wait_for=uploads)
    toned = tone(kernels, (PIXELS,), None, result)
    cl.enqueue_copy(transfers, picture, result, wait_for=[toned])
print(f"the last frame has a brightness of {picture.mean():.2f}")
