"""Many populations: islands, migration, the exchange of elites, and the coordinator."""
