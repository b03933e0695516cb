"""A module for each operator, whose make_case(workload) gives the data and the peers."""
