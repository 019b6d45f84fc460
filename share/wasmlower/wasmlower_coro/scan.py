"""Finds the words of a process that point into certain pages.

A loop over the words would take a minute for each gigabyte. So for each byte of a word, all the
words of a chunk are tested at once for whether the address of some page has that byte.
"""

from __future__ import annotations

from collections.abc import Iterator

from .debugger import Debugger

PAGE_SHIFT = 16
CHUNK_SIZE = 1 << 20
# A larger region is address space that something has reserved, as a sanitizer does.
LARGEST_REGION = 1 << 38


def pointers_into(
    pages: set[int], regions: list[range], debugger: Debugger, in_pairs: bool = False
) -> Iterator[int]:
    """Includes the address of each such word. With `in_pairs`, the next word must be one too."""
    size, order = debugger.word_size, debugger.byte_order
    starts = [(page << PAGE_SHIFT).to_bytes(size, order) for page in pages]
    in_page = ((1 << PAGE_SHIFT) - 1).to_bytes(size, order)
    lanes = {lane: {page[lane] for page in starts} for lane in range(size) if not in_page[lane]}
    tests = {lane: bytes(byte in seen for byte in range(256)) for lane, seen in lanes.items()}
    for region in (region for region in regions if len(region) <= LARGEST_REGION):
        for start in region[::CHUNK_SIZE]:
            data = debugger.read(start, min(CHUNK_SIZE + size * in_pairs, region.stop - start))
            matches = -1
            for lane, test in tests.items():
                if matches:
                    matches &= int.from_bytes(data[lane::size].translate(test), "little")
            matches &= matches >> 8 if in_pairs else matches
            flags, index = matches.to_bytes(len(data) // size, "little"), -1
            while (index := flags.find(1, index + 1)) >= 0:
                yield start + index * size
