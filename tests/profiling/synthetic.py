"""Writes traces of format version 1 from docs/trace-format.md alone, with any times.

Every later Dagr must read what this writes, so it does not follow changes to the format.
"""

import struct
from pathlib import Path

CHUNK = 65536
MASK = (1 << 64) - 1
ORIGIN = 10**9
KERNEL, HOST, MAPPING, UPLOAD, DOWNLOAD, PEER_COPY = 0, 1, 4, 6, 7, 8
READ, UPDATE, TRANSFER, PARENT = 0, 2, 5, 10
ON_THREAD, IN_SUBMIT, IN_SHARES, ON_STREAM = 1, 2, 3, 4
QUEUE_WAIT, TASK_WAIT = 3, 5
PID = 100


def signed(difference):
    return 2 * difference if difference >= 0 else -2 * difference - 1


def text(string):
    return [len(string.encode()), *string.encode()]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Thread:
    """One chunk."""

    def __init__(self, tid):
        self.numbers = [0, tid, *text("thread"), *text("synthetic")]
        self.id = self.time = 0

    def next_id(self, id):
        difference, self.id = id - self.id, id
        return signed(difference)

    def next_time(self, time):
        difference, self.time = ORIGIN + time - self.time, ORIGIN + time
        return signed(difference)

    def pack(self, index):
        checksum = 0
        for number in [1, index, 0, PID, 0, *self.numbers]:
            checksum = (checksum + number + 1) * 0x9E3779B97F4A7C15 & MASK
        records = b"".join(map(varint, self.numbers))
        chunk = struct.pack("<6IQ", len(records), checksum >> 32, 1, index, 0, PID, 0) + records
        assert len(chunk) <= CHUNK
        return chunk.ljust(CHUNK, b"\0")


class Trace:
    """Thread 0 submits, and the others are workers. Times are nanoseconds from any origin."""

    def __init__(self, cores=2):
        self.threads = [Thread(PID + i) for i in range(cores + 1)]
        self.main = self.threads[0]
        self.keys = {}
        self.last_id = 0
        self.key("cpu", number=cores)

    def key(self, name, parent=0, number=0):
        if name and (name, parent) not in self.keys:
            key = self.keys[name, parent] = len(self.keys) + 1
            self.main.numbers += [1, key, parent, number, *text(name)]
        return self.keys.get((name, parent), 0)

    def tag(self, path):
        key = 0
        for depth, name in enumerate(path.split("/") if path else [], 1):
            key = self.key(name, key, depth)
        return key

    def submit(self, name, time, follows=(), kind=KERNEL, device="cpu", tag="", amount=1, by=0):
        """Each of `follows` is an id, a cause, and a buffer's name or None."""
        context = [2 | kind << 4, self.key("queue"), self.tag(tag), self.key(device), 0, amount]
        self.last_id += 1
        edges = []
        for id, cause, buffer in follows:
            edges += [signed(self.last_id - id), cause | self.key(buffer) << 4]
        name, thread = self.key(name), self.threads[by]
        head = [3 | len(follows) << 4, thread.next_id(self.last_id), thread.next_time(time), name]
        thread.numbers += context + head + edges
        return self.last_id

    def interval(self, first, id, start, end, on):
        thread = self.threads[on]
        thread.numbers += [first, thread.next_id(id), thread.next_time(start), end - start]

    def task(self, name, submit, start, end, *follows, on=1, place=ON_THREAD, stream=0, **more):
        id = self.submit(name, submit, follows, **more)
        self.interval(4 | place << 4, id, start, end, on)
        if place == ON_STREAM:
            key = self.key(f"stream {stream}", self.key(more["device"]), stream)
            self.threads[on].numbers.append(key)
        return id

    def share(self, id, start, end, on):
        self.interval(5, id, start, end, on)

    def wait(self, start, end, task=None, gave_up=False, on=0):
        kind, subject = (TASK_WAIT, task) if task else (QUEUE_WAIT, self.key("queue"))
        thread = self.threads[on]
        thread.numbers += [6 | kind << 4, thread.next_time(start), subject]
        thread.numbers += [7 | gave_up << 4, thread.next_time(end)]

    def save(self, path="dagr.trace"):
        header = struct.pack("<8s4I2Q", b"DAGRTRC\n", 1, 0, len(self.threads), 1, 0, 0)
        chunks = (thread.pack(index) for index, thread in enumerate(self.threads, 1))
        Path(path).write_bytes(header.ljust(CHUNK, b"\0") + b"".join(chunks))
