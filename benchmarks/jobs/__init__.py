"""The benchmark jobs, one file a topic. Peers are imported inside the jobs that use them."""
