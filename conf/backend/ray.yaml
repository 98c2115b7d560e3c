name: ray  # worker processes in an embedded Ray cluster, on loopback only
fallback: true  # use local if Ray cannot start; typing backend=ray turns this off
