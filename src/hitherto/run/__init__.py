"""A fitted plan served live, streamed or spread over partitions."""
