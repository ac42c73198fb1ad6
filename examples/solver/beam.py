"""A stand-in for a real solver: it reads an input deck, writes a listing, and crashes on some designs."""

import sys

with open(sys.argv[1]) as deck:
    words = [word for line in deck if line[0] != "#" for word in line.split()]
width, height, modulus, density, length, force = (
    float(words[words.index(key) + 1]) for key in ("width", "height", "modulus", "density", "length", "force")
)
with open("beam.out", "w") as listing:
    print("slenderness", height / width, file=listing)
    if height > 6 * width:
        sys.exit("FATAL: the section buckles")
    print("mass", density * width * height * length, file=listing)
    print("stress", 6 * force * length / (width * height**2), file=listing)
    print("deflection", 4 * force * length**3 / (modulus * width * height**3), file=listing)
