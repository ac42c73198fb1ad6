"""Long checks of scaling and recovery, on real Ray nodes."""
