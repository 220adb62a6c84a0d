"""A Model, the engines that run one, and what keeps it running across threads, copies and forks."""
