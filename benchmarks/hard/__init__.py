"""Islands and its peers on ESA's GTOP space missions, which have many basins."""
