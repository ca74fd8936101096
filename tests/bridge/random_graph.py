"""Runs a seeded random graph of commands over all devices of the platform, and compares it with a serial model.

    clarify run --driver ... -- python3 random_graph.py SEED...

Commands are ordered by events alone, and only where they use the same bytes and one of them writes.
"""
import random
import sys

import numpy as np
import pyopencl as cl

PART = 256
PARTS = 4
SOURCE = """
kernel void blend(global uint* to, global uint* from, uint salt) {
  to[get_global_id(0)] = to[get_global_id(0)] * 3 + from[get_global_size(0) - 1 - get_global_id(0)] + salt;
}
kernel void through_const(global const uint* to, uint salt) { ((global uint*)to)[get_global_id(0)] ^= salt; }
kernel void sample(global uint* to, read_only image2d_t from) {
  int i = get_global_id(0);
  to[i] += read_imageui(from, (int2)(i / 4 % 8, i / 32)).y;
}
kernel void paint(write_only image2d_t to, global uint4* from) {
  int i = get_global_id(0);
  write_imageui(to, (int2)(i % 8, i / 8), from[i]);
}"""


class View:
    """A memory object, its model, and the names of the parts that it covers."""

    def __init__(self, memory, model, parts):
        self.memory, self.model, self.parts = memory, model, set(parts)


class Graph:
    def __init__(self, context, program, seed):
        self.context, self.random = context, random.Random(seed)
        self.kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
        timed = cl.command_queue_properties.PROFILING_ENABLE
        unordered = cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
        self.queues = [cl.CommandQueue(context, device, flags) for device in context.devices
                       for flags in (timed, unordered)]
        self.wholes, self.pieces = [], []
        for index in range(3):
            model = self.numbers(PART * PARTS)
            flags = cl.mem_flags.USE_HOST_PTR if index == 0 else cl.mem_flags.COPY_HOST_PTR
            whole = cl.Buffer(context, flags, hostbuf=model.copy())
            self.wholes.append(View(whole, model, [(index, part) for part in range(PARTS)]))
            self.pieces += [View(whole.get_sub_region(4 * PART * part, 4 * PART), model[PART * part:][:PART],
                                 [(index, part)]) for part in range(PARTS)]
        model = self.numbers(PART)
        pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
        self.image = View(cl.Image(context, cl.mem_flags.COPY_HOST_PTR, pixels, (8, 8), hostbuf=model), model, [None])
        self.history, self.readings, self.gates = [], [], []

    def numbers(self, count):
        return np.random.default_rng(self.random.getrandbits(32)).integers(2**32, size=count, dtype=np.uint32)

    def add(self, enqueue, reads=(), writes=()):
        read, written = (set().union(*(view.parts for view in views)) for views in (reads, writes))
        waits = [event for event, its_reads, its_writes in self.history
                 if its_writes & (read | written) or its_reads & written]
        event = enqueue(self.random.choice(self.queues), waits + self.gates)
        self.history.append((event, read, written))

    def pair(self):
        return self.random.sample(self.random.choice([self.wholes, self.pieces]), 2)

    def launch(self, name, items, *arguments, **uses):
        self.add(lambda queue, waits: self.kernels[name](queue, (items,), None, *arguments, wait_for=waits), **uses)

    def copy(self, to, source, reads=(), writes=(), **how):
        self.add(lambda queue, waits: cl.enqueue_copy(queue, to, source, wait_for=waits, **how), reads, writes)

    def read(self, view, **how):
        values = np.empty_like(view.model)
        self.copy(values, view.memory, [view], is_blocking=False, **how)
        self.readings.append((values, view.model.copy()))

    def step_blend(self):
        (to, source), salt = self.pair(), self.numbers(1)[0]
        self.launch("blend", len(to.model), to.memory, source.memory, salt, reads=[source], writes=[to])
        to.model[:] = to.model * 3 + source.model[::-1] + salt

    def step_write_through_const(self):
        to, salt = self.pair()[0], self.numbers(1)[0]
        self.launch("through_const", len(to.model), to.memory, salt, writes=[to])
        to.model ^= salt

    def step_copy(self):
        (to, source), count = self.pair(), self.random.randint(1, 100)
        at, start = self.random.randrange(100), self.random.randrange(100)
        self.copy(to.memory, source.memory, [source], [to], byte_count=4 * count, src_offset=4 * start,
                  dst_offset=4 * at)
        to.model[at:at + count] = source.model[start:start + count]

    def step_copy_rectangle(self):
        to, source = self.pair()
        self.copy(to.memory, source.memory, [source], [to], src_origin=(8, 1), dst_origin=(4, 2), region=(12, 3),
                  src_pitches=(32,), dst_pitches=(64,))
        to.model.reshape(-1, 16)[2:5, 1:4] = source.model.reshape(-1, 8)[1:4, 2:5]

    def step_fill(self):
        to, value, at = self.pair()[0], self.numbers(1), self.random.randrange(200)
        self.add(lambda queue, waits: cl.enqueue_fill_buffer(queue, to.memory, value, 4 * at, 200, waits), writes=[to])
        to.model[at:at + 50] = value

    def step_write(self):
        to, values, at = self.pair()[0], self.numbers(40), self.random.randrange(200)
        self.copy(to.memory, values, writes=[to], device_offset=4 * at, is_blocking=False)
        to.model[at:at + 40] = values

    def step_read(self):
        self.read(self.pair()[0])

    def step_map(self):
        self.open_gates()
        view, at = self.pair()[0], self.random.randrange(200)
        flags = self.random.choice([cl.map_flags.READ, cl.map_flags.WRITE, cl.map_flags.WRITE_INVALIDATE_REGION])

        def use(queue, waits):
            mapped, _ = cl.enqueue_map_buffer(queue, view.memory, flags, 4 * at, (30,), np.uint32, wait_for=waits)
            assert flags == cl.map_flags.WRITE_INVALIDATE_REGION or np.array_equal(mapped, view.model[at:at + 30])
            if flags != cl.map_flags.READ:
                mapped[:] = view.model[at:at + 30] = self.numbers(30)
            return mapped.base.release(self.random.choice(self.queues))
        self.add(use, writes=[view])

    def step_migrate(self):
        view = self.pair()[0]
        self.add(lambda queue, waits: cl.enqueue_migrate_mem_objects(queue, [view.memory], 0, waits), writes=[view])

    def step_sample(self):
        to = self.random.choice(self.pieces)
        self.launch("sample", PART, to.memory, self.image.memory, reads=[self.image], writes=[to])
        to.model += self.image.model[1::4].repeat(4)

    def step_paint(self):
        source = self.random.choice(self.pieces)
        self.launch("paint", 32, self.image.memory, source.memory, reads=[source], writes=[self.image])
        self.image.model[:128] = source.model[:128]

    def step_copy_to_image(self):
        source = self.pair()[0]
        self.copy(self.image.memory, source.memory, [source], [self.image], offset=16, origin=(2, 3), region=(3, 2))
        self.image.model.reshape(8, 8, 4)[3:5, 2:5] = source.model[4:28].reshape(2, 3, 4)

    def step_marker(self):
        self.add(lambda queue, waits: cl.enqueue_marker(queue, waits), writes=self.pair())

    def step_gate(self):
        """Holds later commands back, so that they start from other threads."""
        self.gates = self.gates or [cl.UserEvent(self.context)]

    def open_gates(self):
        while self.gates:
            self.gates.pop().set_status(cl.command_execution_status.COMPLETE)

    def check(self, steps):
        for _ in range(steps):
            getattr(self, self.random.choice([name for name in dir(self) if name.startswith("step_")]))()
        self.open_gates()
        for view in self.wholes:
            self.read(view)
        self.read(self.image, origin=(0, 0), region=(8, 8))
        cl.wait_for_events([event for event, _, _ in self.history])
        assert all(np.array_equal(got, expected) for got, expected in self.readings)
        for event, _, _ in self.history:
            if event.command_queue.properties & cl.command_queue_properties.PROFILING_ENABLE:
                assert 0 < event.profile.queued <= event.profile.submit <= event.profile.start <= event.profile.end


def main():
    context = cl.Context(cl.get_platforms()[0].get_devices())
    program = cl.Program(context, SOURCE).build()
    for seed in sys.argv[1:]:
        print(f"seed {seed} on {len(context.devices)} devices", flush=True)
        Graph(context, program, int(seed)).check(150)


main()
