"""One run from start to end: setting it up, driving it, and going on from its folder."""
