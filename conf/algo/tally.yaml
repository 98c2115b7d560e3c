name: tally  # no search: it counts deaths by place, for an agent that learns a map
