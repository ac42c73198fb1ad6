"""Who feeds whom: directed graphs, their catalogue and their measures."""

from topologies.catalogue import CATALOGUE, build, resolve
from topologies.graph import Changing, Topology, TopologyError

__all__ = ["CATALOGUE", "Changing", "Topology", "TopologyError", "build", "resolve"]
