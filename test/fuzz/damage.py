"""What the fuzzers share. ROUNDS and SEED vary a run."""

import os
import random
from pathlib import Path

ROUNDS = int(os.environ.get("ROUNDS") or 2000)
EXTREMES = [b"\0", b"\xff", b"\x7f", b"\x80", b"\xff" * 4, b"\x7f\xff\xff\xff", b"\xfe" * 9 + b"\1"]
SYNTAX = [bytes([byte]) for byte in b'"\\,:[]{}<>\n\r\1\2\3\4-.e9']


def generator_for(name):
    return random.Random(name + os.environ.get("SEED", ""))


def damaged(generator, content):
    content = bytearray(content)
    for _ in range(generator.choice([1, 1, 1, 2, 5])):
        at = generator.randrange(len(content))
        other = generator.randrange(len(content))
        piece = generator.choice(
            [
                bytes([content[at] ^ 1 << generator.randrange(8)]),
                bytes([(content[at] + generator.choice([-1, 1])) % 256]),
                generator.randbytes(1),
                generator.choice(EXTREMES),
                generator.choice(SYNTAX),
                content[other : other + 20],
            ]
        )
        replaced = generator.choice([len(piece)] * 7 + [0, 5, len(content)])
        content[at : at + replaced] = piece
    return content


def assert_sanitized(pid):
    assert "libubsan" in Path(f"/proc/{pid}/maps").read_text()
